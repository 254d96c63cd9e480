// The least that a checked launch can do. Shape: one thread. Work: one launch adds one.

KERNEL count_launch(OUT(uint) launches) {
  launches[0] += 1;
}
