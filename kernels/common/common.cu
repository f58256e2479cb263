#include "abi/common.h"

SF_KERNEL(fill_words) {
  const u64 word = u64(thread.block()) * fill_words_block + thread.index();
  if (word < args.count) args.words[word] = args.value;
}
