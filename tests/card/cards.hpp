// The cards that the mock can be. The figures are the chips' public ones.

#pragma once

#include <cstdint>

namespace mock {

struct Card
{
  const char* key;
  const char* name;
  uint32_t pci_id;
  uint32_t chip;       // architecture | implementation, as in the boot register
  uint32_t sm_version; // the kernel module's numbering, which is not the compute capability
  uint32_t gpcs, sms, cores_per_sm;
  uint32_t memory_mib, bus_bits, l2_kib, core_mhz, memory_mhz;
  uint32_t channel_class, compute_class, copy_class, graphics_class;
};

// clang-format off
inline constexpr Card k_cards[] = {
  {"gtx680",  "NVIDIA GeForce GTX 680",  0x1180, 0x0e4, 0x300, 4,  8, 192,  2048,  256,  512, 1058, 3004, 0xa06f, 0xa0c0, 0xa0b5, 0xa097},
  {"gtx660m", "NVIDIA GeForce GTX 660M", 0x0fd4, 0x0e7, 0x300, 1,  2, 192,  2048,  128,  256,  950, 2500, 0xa06f, 0xa0c0, 0xa0b5, 0xa097},
  {"gt710",   "NVIDIA GeForce GT 710",   0x128b, 0x106, 0x350, 1,  1, 192,  2048,   64,  512,  954,  800, 0xa26f, 0xa1c0, 0xa0b5, 0xa197},
  {"gtx780",  "NVIDIA GeForce GTX 780",  0x1004, 0x0f0, 0x350, 4, 12, 192,  3072,  384, 1536,  902, 3004, 0xa16f, 0xa1c0, 0xa0b5, 0xa197},
  {"k80",     "Tesla K80",               0x102d, 0x0f2, 0x370, 5, 13, 192, 12288,  384, 1536,  824, 2505, 0xa16f, 0xa1c0, 0xa0b5, 0xa197},
  {"gtx750ti","NVIDIA GeForce GTX 750 Ti",0x1380,0x117, 0x500, 1,  5, 128,  2048,  128, 2048, 1085, 2700, 0xb06f, 0xb0c0, 0xb0b5, 0xb097},
  {"gtx960",  "NVIDIA GeForce GTX 960",  0x1401, 0x126, 0x502, 2,  8, 128,  2048,  128, 1024, 1178, 3505, 0xb06f, 0xb1c0, 0xb0b5, 0xb197},
  {"gtx1080", "NVIDIA GeForce GTX 1080", 0x1b80, 0x134, 0x601, 4, 20, 128,  8192,  256, 2048, 1734, 5005, 0xc06f, 0xc1c0, 0xc1b5, 0xc197},
  {"p100",    "Tesla P100-PCIE-16GB",    0x15f8, 0x130, 0x600, 6, 56,  64, 16384, 4096, 4096, 1329,  715, 0xc06f, 0xc0c0, 0xc0b5, 0xc097},
  {"v100",    "Tesla V100-PCIE-16GB",    0x1db4, 0x140, 0x700, 6, 80,  64, 16384, 4096, 6144, 1380,  877, 0xc36f, 0xc3c0, 0xc3b5, 0xc397},
};
// clang-format on

} // namespace mock
