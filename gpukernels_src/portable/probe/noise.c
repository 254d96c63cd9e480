// Fills a buffer with noise under a mask, a word for each thread. It is not timed.

#include "portable/probe/scramble.h"

KERNEL fill_noise(OUT(uint) words, VALUE(uint) count, VALUE(uint) keep, VALUE(uint) set) {
  const uint word = GLOBAL_ID;
  if (word < count) words[word] = (scramble(word) & keep) | set;
}
