// Answers to the driver's questions about the card.

#include "accepted.hpp"
#include "state.hpp"

#include <algorithm>
#include <cstring>

namespace mock {

namespace {

u32
sms_per_tpc()
{
  return card().cores_per_sm == 64 ? 2 : 1;
}

u32
tpcs_in(u32 gpc)
{
  const u32 tpcs = card().sms / sms_per_tpc();
  return gpc < card().gpcs ? tpcs / card().gpcs + (gpc < tpcs % card().gpcs) : 0;
}

u32
graphics_info(u32 index)
{
  const Card& c = card();
  switch (index) {
  case 0x07: // SHADER_PIPE_COUNT
  case 0x14:
    return c.gpcs; // LITTER_NUM_GPCS
  case 0x08:
    return c.sms * 64 * 32; // THREAD_STACK_SCALING_FACTOR
  case 0x09:
    return c.sms / sms_per_tpc(); // SHADER_PIPE_SUB_COUNT
  case 0x0a:
    return 4; // SM_REG_BANK_COUNT
  case 0x0b:
    return 512; // SM_REG_BANK_REG_COUNT
  case 0x0c:
    return c.sm_version;
  case 0x0d:
    return 64; // MAX_WARPS_PER_SM
  case 0x0e:   // MAX_THREADS_PER_WARP
  case 0x11:   // FB_ and HOST_MEMORY_REQUEST_GRANULARITY
  case 0x12:
    return 32;
  case 0x13:
    return 4; // MAX_SP_PER_SM
  case 0x17:
    return tpcs_in(0); // LITTER_NUM_TPC_PER_GPC
  case 0x1d:
    return c.sms * c.cores_per_sm;
  case 0x20:
    return sms_per_tpc();
  case 0x2c:
    return c.chip >= 0x140 ? 64 : 1; // MAX_SUBCONTEXT_COUNT
  }
  trace(1, "  no graphics figure %#x", index);
  return 0;
}

u32
memory_info(u32 index)
{
  const Card& c = card();
  switch (index) {
  case 0x04: // PARTITION_COUNT
  case 0x19:
    return c.bus_bits / 64; // FBP_COUNT
  case 0x05:                // BAR1_SIZE, and what is free of it
  case 0x1d:
  case 0x1f:
    return 256 << 10;
  case 0x07: // RAM_SIZE, TOTAL_RAM_SIZE, HEAP_SIZE, MAPPABLE_HEAP_SIZE and USABLE_RAM_SIZE
  case 0x08:
  case 0x09:
  case 0x0a:
  case 0x20:
    return c.memory_mib << 10;
  case 0x0b:
    return c.bus_bits;
  case 0x0d:
    return 8; // RAM_TYPE: GDDR5
  case 0x12:  // LARGEST_FREE_REGION_SIZE_KB
  case 0x16:
    return static_cast<u32>(card_free() >> 10);
  case 0x1b:
    return c.l2_kib << 10;
  }
  trace(1, "  no memory figure %#x", index);
  return 0;
}

u32
bus_info(u32 index)
{
  if (index == (driver_branch() < 470 ? 0x1d : 0x0f)) { // BUS_NUMBER
    return 1;
  }
  switch (index) {
  case 0x00:
    return 3; // TYPE: PCI Express
  case 0x03:
    return 16 << 4 | 3; // PCIE_GPU_LINK_CAPS
  case 0x07:
    return 16 << 20 | 3 << 16; // PCIE_GPU_LINK_CTRL_STATUS
  }
  trace(1, "  no bus figure %#x", index);
  return 0;
}

u32
gpu_info(u32 index)
{
  switch (index) {
  case 0x1f:
    return 1; // SYSMEM_ACCESS
  case 0x2c:
    return card().sm_version;
  }
  trace(1, "  no GPU figure %#x", index);
  return 0;
}

u32
answer_each(u32 count, Fields pairs, u32 (*answer)(u32))
{
  for (size_t i = 0; i < count; ++i) {
    pairs.word(8 * i + 4) = answer(pairs.word(8 * i));
  }
  return k_ok;
}

u32
answer_list(u32& count, Fields list, const std::vector<u32>& values)
{
  count = static_cast<u32>(values.size());
  if (list.base) {
    memcpy(list.base, values.data(), 4 * values.size());
  }
  return k_ok;
}

void
list_multiprocessors(Fields p, size_t stride)
{
  u32 sms = 0;
  u32 tpcs = 0;
  for (u32 tpc = 0; tpc < tpcs_in(0); ++tpc) {
    for (u32 gpc = 0; tpc < tpcs_in(gpc); ++gpc, ++tpcs) {
      for (u32 sm = 0; sm < sms_per_tpc(); ++sm, ++sms) {
        const u32 place[] = {tpc << 16 | gpc, tpcs << 16 | sm};
        memcpy(p.text(sms * stride), place, sizeof place);
      }
    }
  }
  p.word(512 * stride) = tpcs << 16 | sms;
}

std::vector<u32>
classes()
{
  const Card& c = card();
  std::vector<u32> all = {0x2,
                          0x3e,
                          0x3f,
                          0x40,
                          0x70,
                          0x71,
                          0x79,
                          0x80,
                          0x2080,
                          0x503b,
                          0x50a0,
                          0x83de,
                          0x902d,
                          0x9067,
                          0x90e0,
                          0x90e6,
                          0x90f1,
                          0xa06c,
                          0xa140,
                          c.channel_class,
                          c.compute_class,
                          c.copy_class,
                          c.graphics_class};
  if (c.copy_class == 0xc1b5) {
    all.push_back(0xc0b5);
  }
  if (c.chip >= 0x140) {
    all.push_back(0xc361); // VOLTA_USERMODE_A
  }
  return all;
}

// These requests are in no public header. The layouts are guesses that give the right attributes.
// Each has one number in driver 470, which points to its list, and one in 535, which holds it.
bool
answer_clocks(u32 command, Fields p)
{
  switch (command) {
  case 0x20801001:
  case 0x20801009:
  case 0x20809001:
  case 0x20809009: // which clocks exist
    p.word(0) = p.word(4) = 7;
    return true;
  case 0x2080100a:
  case 0x20809064: // each clock's source, and its share of that in per cent
    for (size_t i = 0; i < p.word(4); ++i) {
      const Fields clock = (command & 0x8000 ? p.from(8) : p.pointer(8)).from(16 * i);
      clock.word(4) = clock.word(0);
      clock.word(8) = clock.word(12) = 100;
    }
    return true;
  case 0x20802016:
  case 0x2080a026: // each source's rate
    for (size_t i = 0; i < p.word(16); ++i) {
      const Fields clock = (command & 0x8000 ? p.from(20) : p.pointer(24)).from(16 * i);
      clock.word(8) = 1000 * (clock.word(0) == 4 ? card().memory_mhz : card().core_mhz);
    }
    return true;
  }
  return false;
}

} // namespace

u32
control(u32 client, u32 command, Fields p, u32 size)
{
  const Card& c = card();
  const std::vector<u32> engines = {1, 9, 10, 11}; // graphics, and three for copying
  switch (command) {
  case 0x101: // SYSTEM_GET_BUILD_VERSION
    for (const u32 offset : {8U, 16U, 24U}) {
      if (p.wide(offset)) {
        strcpy(p.pointer(offset).text(0), driver_version());
      }
    }
    p.word(0) = 64;
    return k_ok;
  case 0x201: // GPU_GET_ATTACHED_IDS
  case 0x214: // GPU_GET_PROBED_IDS
    memset(p.base, 0xff, size);
    p.word(0) = k_gpu_id;
    return k_ok;
  case 0x202: // GPU_GET_ID_INFO, and its second version
  case 0x205:
    p.word(4) = p.word(8) = p.word(12) = 0;
    p.word(size - 12) = k_gpu_id;
    p.word(size - 4) = k_none;
    return k_ok;
  case 0x21b:
    p.word(8) = 1;
    return k_ok; // GPU_GET_PCI_INFO: bus 1
  case 0xd01:    // CLIENT_GET_ADDR_SPACE_TYPE: system memory, the card's, or registers
  case 0x1001: { // its number in driver 418, where the other means something else
    if (size != 12) {
      break;
    }
    const Object& object = state().objects[key(client, p.word(0))];
    p.word(8) = object.is_on_card || object.type == c.channel_class                 ? 2
                : object.type == 0x3e || object.type == 0x40 || object.type == 0x71 ? 1
                                                                                    : 3;
    return k_ok;
  }
  case 0x800201:
    return answer_list(p.word(0), p.pointer(8), classes()); // GPU_GET_CLASSLIST
  case 0x800292:
    return answer_list(p.word(0), p.from(4), classes());
  case 0x80170d: // FIFO_GET_CHANNELLIST. Eight channels share a control page: give each its first
                 // slot.
    for (size_t i = 0; i < p.word(0); ++i) {
      p.pointer(16).word(4 * i) = p.pointer(8).word(4 * i) % 512 * 8;
    }
    return k_ok;
  case 0x801701: // FIFO_GET_CAPS: commands may lie anywhere, and the card can map a channel
    p.pointer(8).base[0] = 7;
    p.pointer(8).base[1] = 1;
    return k_ok;
  case 0x800280:
    p.word(0) = 1;
    return k_ok; // GPU_GET_NUM_SUBDEVICES
  case 0x20800101:
    return answer_each(p.word(0), p.pointer(8), gpu_info);
  case 0x20800102:
    return answer_each(p.word(0), p.from(4), gpu_info);
  case 0x20800110:
    strcpy(p.text(4), c.name);
    return k_ok; // GPU_GET_NAME_STRING
  case 0x20800111:
    strcpy(p.text(0), c.key);
    return k_ok; // GPU_GET_SHORT_NAME_STRING
  case 0x20800123:
    return answer_list(p.word(0), p.pointer(8), engines); // GPU_GET_ENGINES
  case 0x20800124:                                        // GPU_GET_ENGINE_CLASSLIST
    return answer_list(p.word(4), p.pointer(8), classes());
  case 0x20800137:
    p.word(0) = (1U << c.gpcs) - 1;
    return k_ok; // GPU_GET_GPC_MASK
  case 0x20800138:
    p.word(4) = (1U << tpcs_in(p.word(0))) - 1;
    return k_ok; // GPU_GET_TPC_MASK
  case 0x20800147:
    return answer_list(p.word(12), p.from(16), {11}); // GPU_GET_ENGINE_PARTNERLIST
  case 0x20800170:
    return answer_list(p.word(0), p.from(4), engines);
  case 0x2080014a:                       // GPU_GET_GID_INFO
    p.word(8) = p.word(4) & 2 ? 16 : 41; // as bytes, or as text
    memcpy(p.text(12),
           p.word(4) & 2 ? "mock-card-000001" : "GPU-6d6f636b-2d63-6172-642d-303030303031",
           p.word(8));
    return k_ok;
  case 0x20801201:
    return answer_each(p.word(0), p.pointer(8), graphics_info);
  case 0x2080121b: // GR_GET_GLOBAL_SM_ORDER
    list_multiprocessors(p, (size - 24) / 512);
    return k_ok;
  case 0x20801228:
    return answer_each(p.word(0), p.from(4), graphics_info);
  case 0x2080122a:
    p.word(16) = (1U << c.gpcs) - 1;
    return k_ok; // GR_GET_GPC_MASK
  case 0x2080122b:
    p.word(20) = (1U << tpcs_in(p.word(16))) - 1;
    return k_ok; // GR_GET_TPC_MASK
  case 0x20801301:
    return answer_each(p.word(0), p.pointer(8), memory_info);
  case 0x20801303:
    return answer_each(p.word(0), p.from(4), memory_info);
  case 0x20801701: // MC_GET_ARCH_INFO
    p.word(0) = c.chip & ~0xfU;
    p.word(4) = c.chip & 0xf;
    p.word(8) = 0xa1;
    return k_ok;
  case 0x20801801: // BUS_GET_PCI_INFO
    p.word(0) = p.word(4) = c.pci_id << 16 | 0x10de;
    p.word(8) = 0xa1;
    p.word(12) = c.pci_id;
    return k_ok;
  case 0x20801802:
    return answer_each(p.word(0), p.pointer(8), bus_info);
  case 0x20801823:
    return answer_each(p.word(0), p.from(4), bus_info);
  case 0x20802a01: // CE_GET_CAPS: the third serves graphics
    *p.pointer(8).base = p.word(0) == 11;
    return k_ok;
  case 0x20802a0a: // CE_GET_ALL_CAPS, likewise
    p.base[4] = 1;
    p.word(size - 4) = 7;
    return k_ok;
  }
  if (!answer_clocks(command, p) && std::ranges::count(k_accepted_controls, command) == 0) {
    unanswered("control %#x (%u bytes)", command, size);
  }
  return k_ok;
}

} // namespace mock
