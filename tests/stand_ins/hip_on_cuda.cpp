// A libamdhip64 that passes every call to an NVIDIA GPU, so that the HIP back end's host code can
// be run without an AMD card. Its "compiler" reads kernels/ptx. Build it with tools/hip-on-cuda.
#include <cuda.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

// cudaGL.h would need GL's headers.
extern "C" CUresult cuGLGetDevices_v2(unsigned*, CUdevice*, unsigned, int);
extern "C" CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource*, unsigned, unsigned);

// A handle or an address, as whichever type the CUDA call takes.
struct As {
  template <class From>
  As(From from) : bits((size_t)from) {}
  template <class To>
  operator To() const {
    return (To)bits;
  }
  size_t bits;
};

// The two number their errors alike.
#define PASS(declaration, call) \
  hipError_t declaration { return hipError_t(call); }

static CUcontext context() {
  static CUcontext primary = [] {
    CUcontext retained = nullptr;
    cuDevicePrimaryCtxRetain(&retained, 0);
    return retained;
  }();
  return primary;
}

extern "C" {

const char* hipGetErrorString(hipError_t error) {
  const char* text = nullptr;
  return cuGetErrorString(CUresult(error), &text) ? "unknown" : text;
}
PASS(hipRuntimeGetVersion(int* version), (*version = 60000000, 0))
PASS(hipGetDeviceCount(int* count), (cuInit(0), cuDeviceGetCount(count)))
PASS(hipSetDevice(int), cuCtxSetCurrent(context()))

hipError_t hipGetDeviceProperties(hipDeviceProp_t* card, int device) {
  std::strcpy(card->gcnArchName, "stand-in:xnack-");
  cuDeviceTotalMem(&card->totalGlobalMem, device);
  return hipError_t(cuDeviceGetName(card->name, sizeof card->name, device));
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t which, int device) {
  static const std::map<int, CUdevice_attribute> SAME{
      {hipDeviceAttributeWarpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
      {hipDeviceAttributeMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {hipDeviceAttributeMaxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
      {hipDeviceAttributeMaxSharedMemoryPerBlock, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor,
       CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
      {hipDeviceAttributeConcurrentManagedAccess, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS},
      {hipDeviceAttributeImageSupport, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH}};
  return hipError_t(cuDeviceGetAttribute(value, SAME.at(which), device));
}

PASS(hipMemGetInfo(size_t* free, size_t* total), cuMemGetInfo(free, total))
PASS(hipMalloc(void** at, size_t bytes), cuMemAlloc(As(at), bytes))
PASS(hipMallocManaged(void** at, size_t bytes, unsigned flags),
     cuMemAllocManaged(As(at), bytes, flags))
PASS(hipFree(void* at), cuMemFree(As(at)))
PASS(hipHostMalloc(void** at, size_t bytes, unsigned flags), cuMemHostAlloc(at, bytes, flags))
PASS(hipHostFree(void* at), cuMemFreeHost(at))
PASS(hipMemsetD8Async(void* at, unsigned char value, size_t bytes, hipStream_t stream),
     cuMemsetD8Async(As(at), value, bytes, As(stream)))
PASS(hipMemPrefetchAsync(const void* at, size_t bytes, int device, hipStream_t stream),
     cuMemPrefetchAsync(As(at), bytes, device, As(stream)))
PASS(hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                    hipStream_t stream),
     kind == hipMemcpyHostToDevice   ? cuMemcpyHtoDAsync(As(to), from, bytes, As(stream))
     : kind == hipMemcpyDeviceToHost ? cuMemcpyDtoHAsync(to, As(from), bytes, As(stream))
                                     : cuMemcpyDtoDAsync(As(to), As(from), bytes, As(stream)))

hipError_t hipCreateTextureObject(hipTextureObject_t* texture, const hipResourceDesc* memory,
                                  const hipTextureDesc* sampling, const hipResourceViewDesc*) {
  const auto& rows = memory->res.pitch2D;
  if (memory->resType != hipResourceTypePitch2D || rows.desc.f != hipChannelFormatKindFloat) {
    return hipErrorInvalidValue;
  }
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_PITCH2D};
  resource.res.pitch2D = {As(rows.devPtr), CU_AD_FORMAT_FLOAT, rows.desc.x / 32u,
                          rows.width,      rows.height,        rows.pitchInBytes};
  const CUDA_TEXTURE_DESC sampler{{As(sampling->addressMode[0]), As(sampling->addressMode[1])},
                                  As(sampling->filterMode)};
  return hipError_t(cuTexObjectCreate(As(texture), &resource, &sampler, nullptr));
}
PASS(hipDestroyTextureObject(hipTextureObject_t texture), cuTexObjectDestroy(As(texture)))

PASS(hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags),
     cuStreamCreate(As(stream), flags))
PASS(hipStreamSynchronize(hipStream_t stream), cuStreamSynchronize(As(stream)))
PASS(hipStreamDestroy(hipStream_t stream), cuStreamDestroy(As(stream)))
PASS(hipEventCreate(hipEvent_t* event), cuEventCreate(As(event), 0))
PASS(hipEventRecord(hipEvent_t event, hipStream_t stream), cuEventRecord(As(event), As(stream)))
PASS(hipEventQuery(hipEvent_t event), cuEventQuery(As(event)))
PASS(hipEventSynchronize(hipEvent_t event), cuEventSynchronize(As(event)))
PASS(hipEventElapsedTime(float* ms, hipEvent_t start, hipEvent_t stop),
     cuEventElapsedTime(ms, As(start), As(stop)))
PASS(hipEventDestroy(hipEvent_t event), cuEventDestroy(As(event)))

PASS(hipModuleLoadData(hipModule_t* module, const void* code), cuModuleLoadData(As(module), code))
PASS(hipModuleUnload(hipModule_t module), cuModuleUnload(As(module)))
PASS(hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name),
     cuModuleGetFunction(As(function), As(module), name))
PASS(hipModuleGetGlobal(void** at, size_t* bytes, hipModule_t module, const char* name),
     cuModuleGetGlobal(As(at), bytes, As(module), name))
PASS(hipModuleLaunchKernel(hipFunction_t function, unsigned across, unsigned down, unsigned deep,
                           unsigned x, unsigned y, unsigned z, unsigned shared, hipStream_t stream,
                           void** arguments, void** extra),
     cuLaunchKernel(As(function), across, down, deep, x, y, z, shared, As(stream), arguments,
                    extra))
PASS(hipFuncGetAttribute(int* value, hipFunction_attribute which, hipFunction_t function),
     cuFuncGetAttribute(value, As(which), As(function)))
PASS(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t function,
                                                        int block, size_t shared),
     cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, As(function), block, shared))

hipError_t hipGraphAddKernelNode(hipGraphNode_t* node, hipGraph_t graph,
                                 const hipGraphNode_t* after, size_t count,
                                 const hipKernelNodeParams* launch) {
  const dim3 grid = launch->gridDim, block = launch->blockDim;
  const CUDA_KERNEL_NODE_PARAMS same{As(launch->func),
                                     grid.x,
                                     grid.y,
                                     grid.z,
                                     block.x,
                                     block.y,
                                     block.z,
                                     launch->sharedMemBytes,
                                     launch->kernelParams,
                                     launch->extra};
  return hipError_t(cuGraphAddKernelNode(As(node), As(graph), As(after), count, &same));
}
PASS(hipGraphCreate(hipGraph_t* graph, unsigned flags), cuGraphCreate(As(graph), flags))
PASS(hipGraphInstantiate(hipGraphExec_t* ready, hipGraph_t graph, hipGraphNode_t*, char*, size_t),
     cuGraphInstantiateWithFlags(As(ready), As(graph), 0))
PASS(hipGraphDestroy(hipGraph_t graph), cuGraphDestroy(As(graph)))
PASS(hipGraphLaunch(hipGraphExec_t ready, hipStream_t stream), cuGraphLaunch(As(ready), As(stream)))
PASS(hipGraphExecDestroy(hipGraphExec_t ready), cuGraphExecDestroy(As(ready)))

PASS(hipGLGetDevices(unsigned* count, int* devices, unsigned room, hipGLDeviceList which),
     cuGLGetDevices_v2(count, devices, room, which))
PASS(hipGraphicsGLRegisterBuffer(hipGraphicsResource_t* shared, unsigned buffer, unsigned flags),
     cuGraphicsGLRegisterBuffer(As(shared), buffer, flags))
PASS(hipGraphicsMapResources(int count, hipGraphicsResource_t* shared, hipStream_t stream),
     cuGraphicsMapResources(count, As(shared), As(stream)))
PASS(hipGraphicsResourceGetMappedPointer(void** at, size_t* bytes, hipGraphicsResource_t shared),
     cuGraphicsResourceGetMappedPointer(As(at), bytes, As(shared)))
PASS(hipGraphicsUnmapResources(int count, hipGraphicsResource_t* shared, hipStream_t stream),
     cuGraphicsUnmapResources(count, As(shared), As(stream)))
PASS(hipGraphicsUnregisterResource(hipGraphicsResource_t shared),
     cuGraphicsUnregisterResource(As(shared)))

// A program is the PTX that defines the first kernel in the file that its source includes.
hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char*, int count,
                                 const char** texts, const char** names) {
  for (int file = 0; file < count; ++file) {
    const std::string name = names[file];
    if (name.rfind("abi/", 0) != 0) continue;
    std::stringstream ptx;
    ptx << std::ifstream("kernels/ptx/" + name.substr(4, name.size() - 6) + ".ptx").rdbuf();
    for (int main = 0; main < count; ++main) {
      const char* kernel = std::strstr(texts[main], "\nSF_KERNEL");
      if (!kernel || !std::strstr(source, names[main])) continue;
      kernel = std::strchr(kernel, '(') + 1;
      if (ptx.str().find(".entry " + std::string(kernel, std::strcspn(kernel, ",)")) + "(") !=
          std::string::npos) {
        *program = As(new std::string(ptx.str() + '\0'));
        return HIPRTC_SUCCESS;
      }
    }
  }
  return HIPRTC_ERROR_INVALID_INPUT;
}
hiprtcResult hiprtcCompileProgram(hiprtcProgram, int, const char**) { return HIPRTC_SUCCESS; }
hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram, size_t* bytes) {
  return *bytes = 0, HIPRTC_SUCCESS;
}
hiprtcResult hiprtcGetProgramLog(hiprtcProgram, char*) { return HIPRTC_SUCCESS; }
hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t* bytes) {
  return *bytes = ((std::string*)program)->size(), HIPRTC_SUCCESS;
}
hiprtcResult hiprtcGetCode(hiprtcProgram program, char* code) {
  return ((std::string*)program)->copy(code, std::string::npos), HIPRTC_SUCCESS;
}
hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
  return delete (std::string*)*program, HIPRTC_SUCCESS;
}
}
