"""What is kept under results/: machines, and the full record behind each asv figure."""
