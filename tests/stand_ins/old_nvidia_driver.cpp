// A libcuda whose one card has compute capability 5.2.
#include <cstring>

extern "C" {
int cuInit(unsigned) { return 0; }
int cuDriverGetVersion(int* version) { return *version = DRIVER_VERSION, 0; }
int cuDeviceGet(int* device, int) { return *device = 0; }
int cuDeviceGetName(char* name, int, int) { return std::strcpy(name, "GeForce GTX 970"), 0; }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return *bytes = 4ull << 30, 0; }
int cuDeviceGetAttribute(int* value, int which, int) {
  constexpr int MAJOR = 75, MINOR = 76;
  return *value = which == MAJOR ? 5 : which == MINOR ? 2 : 32, 0;
}
}
