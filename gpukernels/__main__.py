from gpukernels.cli.app import main

main()
