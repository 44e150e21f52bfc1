// Requests to the two kernel modules: the resource manager, and unified memory.

#include "accepted.hpp"
#include "state.hpp"

#include <algorithm>
#include <cstring>

namespace mock {

namespace {

// `extent` holds the size, alignment, offset and limit.
u32
allocate_described(Object& object, u32 flags, u32& attributes, Fields extent)
{
  const u64 size = extent.wide(0) = round_up(extent.wide(0), k_page);
  extent.wide(24) = size - 1;
  trace(1,
        "  %#lx bytes, flags %#x, attributes %#x, offset %#lx",
        size,
        flags,
        attributes,
        extent.wide(16));
  if (flags & 0x80000) { // VIRTUAL: only addresses, which the driver has chosen
    return k_ok;
  }
  if ((attributes >> 25 & 3) == 3) { // anywhere: choose the card
    attributes &= ~(3U << 25);
  }
  extent.wide(16) = state().card_used;
  return give_memory(object, size, (attributes >> 25 & 3) == 0);
}

u32
keep(u32 client, u32& handle, const Object& object, u32 status = k_ok)
{
  if (status == k_ok) {
    handle = handle ? handle : state().next_handle++;
    state().objects[key(client ? client : handle, handle)] = object;
  }
  return status;
}

u32
allocate(Fields request)
{
  State& s = state();
  const u32 client = request.word(0);
  u32& handle = request.word(8);
  const Fields p = request.pointer(16);
  Object object{request.word(12), request.word(4)};
  trace(1, "allocate class %#x as %#x under %#x", object.type, handle, object.parent);
  if (!client && p.base) { // a new client, whose handle driver 418 reads from here
    p.word(0) = handle = s.next_handle++;
  } else if (object.type == 0x90f1 && p.base) { // FERMI_VASPACE_A
    p.wide(8) = p.wide(8) ? p.wide(8) : u64{1} << (card().chip >= 0x130 ? 49 : 40);
  } else if (object.type == 0xc361) { // the doorbell's page
    give_memory(object, 0x10000, false);
  } else if (object.type == card().channel_class) {
    Channel& channel = s.channels[key(client, handle)];
    channel.ring = p.wide(8);
    channel.entries = p.word(16);
    if (const u32 given = p.word(32)) {
      channel.control = {s.objects[key(client, given)].bytes + p.wide(64)};
    } else {
      give_memory(object, k_page, false);
      channel.control = {object.bytes};
    }
    start_card();
  }
  return keep(client, handle, object);
}

u32
heap_control(Fields p)
{
  Object object{0x40, p.word(4)};
  const Fields data = p.from(40);
  const size_t shift = driver_branch() < 470 ? 8 : 0;
  u32 status = k_ok;
  trace(1, "heap function %u for %#x", p.word(8), data.word(4));
  switch (p.word(8)) {
  case 2: // ALLOC_SIZE
    status =
      allocate_described(object, data.word(12), data.word(16 + shift), data.from(48 + shift));
    status = keep(p.word(0), data.word(4), object, status);
    break;
  case 3:
    release_object(p.word(0), data.word(4));
    break;
  case 5:
    data.wide(16) = card_free();
    break; // INFO
  default:
    unanswered("heap function %u", p.word(8));
    return k_not_supported;
  }
  p.wide(24) = u64{card().memory_mib} << 20;
  p.wide(32) = card_free();
  return status;
}

} // namespace

void
resource_request(int descriptor, u32 number, Fields p, u32 size)
{
  State& s = state();
  switch (number) {
  case 0x27: { // RM_ALLOC_MEMORY
    Object object{p.word(12), p.word(4)};
    trace(1,
          "memory of class %#x as %#x: %#lx bytes, flags %#x",
          object.type,
          p.word(8),
          p.wide(32) + 1,
          p.word(16));
    u32 status = k_ok;
    if (object.type == 0x71) { // the caller's own pages
      object.bytes = p.pointer(24).base;
      object.size = p.wide(32) + 1;
    } else if (object.type != 0x70) {
      status = give_memory(object, p.wide(32) + 1, object.type == 0x40);
      if (size > 48 && s.files.contains(static_cast<int>(p.word(48)))) {
        s.files[static_cast<int>(p.word(48))].to_map = object.bytes;
      }
    }
    p.word(40) = keep(p.word(0), p.word(8), object, status);
    break;
  }
  case 0x29: // RM_FREE
    trace(1, "free %#x", p.word(8));
    run_channels();
    release_object(p.word(0), p.word(8));
    p.word(12) = k_ok;
    break;
  case 0x2a: // RM_CONTROL
    trace(1, "control %x (%u bytes)", p.word(8), p.word(24));
    p.word(28) = control(p.word(0), p.word(8), p.pointer(16), p.word(24));
    break;
  case 0x2b: // RM_ALLOC
    p.word(size > 32 ? size - 8 : driver_branch() < 535 ? 24 : 28) = allocate(p);
    break;
  case 0x4a:
    p.word(20) = heap_control(p);
    break;     // RM_VID_HEAP_CONTROL
  case 0x4e: { // RM_MAP_MEMORY
    Object& object = s.objects[key(p.word(0), p.word(8))];
    trace(1,
          "map %#x (class %#x) for the host: %#lx bytes at %#lx",
          p.word(8),
          object.type,
          p.wide(24),
          p.wide(16));
    if (!object.bytes) { // registers
      give_memory(object, 16 << 20, false);
    }
    // Driver 418 passes this on to mmap.
    p.wide(32) = static_cast<u64>(object.bytes - s.store) + p.wide(16);
    if (size > 48) {
      s.files[static_cast<int>(p.word(48))].to_map = object.bytes + p.wide(16);
    }
    p.word(40) = k_ok;
    break;
  }
  case 200: // CARD_INFO
    memset(p.base, 0, size);
    p.word(0) = p.word(8) = 1; // valid, on bus 1
    p.word(12) = card().pci_id << 16 | 0x10de;
    p.word(driver_branch() < 470 ? 20 : 16) = k_gpu_id;
    break;
  case 202:
    p.word(0) = 1;
    break; // ENV_INFO, in driver 418
  case 206:
    s.files[descriptor].is_for_events = true;
    break; // ALLOC_OS_EVENT
  case 210:
    p.word(4) = 1;
    break; // CHECK_VERSION_STR
  case 215:
    p.word(0) = k_none;
    break; // NUMA_INFO: or the host's memory is reported as the card's
  case 0x4f:
  case 0x5e:
  case 201:
  case 207:
  case 214:
    break; // nothing to keep or to answer
  default:
    unanswered("request %#x (%u bytes)", number, size);
  }
}

// Each status arrives as zero, which is success.
void
uvm_request(u64 number, Fields p)
{
  State& s = state();
  trace(1, "uvm %lu: %#lx %#lx", number, p.base ? p.wide(0) : 0, p.base ? p.wide(8) : 0);
  switch (number) {
  case 23:
    p.wide(0) = s.next_handle++;
    break;   // CREATE_RANGE_GROUP
  case 33: { // MAP_EXTERNAL_ALLOCATION
    const size_t handles = 24 + 32 * (driver_branch() < 470 ? 32 : 36) + 12;
    const Object& object = s.objects[key(p.word(handles), p.word(handles + 4))];
    if (!object.bytes) {
      unanswered("no memory %#x to map", p.word(handles + 4));
    }
    s.mapped[p.wide(0)] = {p.wide(8), object.bytes + p.wide(16)};
    break;
  }
  case 34: // FREE
  case 66: // UNMAP_EXTERNAL, which in 418 takes a whole allocation and has no length
    run_channels();
    unmap(p.wide(0), number == 66 && driver_branch() < 470 ? resolve(p.wide(0)).size : p.wide(8));
    break;
  case 68:
    s.mapped[p.wide(0)] = {p.wide(8), p.pointer(0).base};
    break; // ALLOC_SEMAPHORE_POOL
  case 2047:
    p.word(0) = 1;
    break; // IS_8_SUPPORTED
  default:
    if (std::ranges::count(k_accepted_uvm_requests, number) == 0) {
      unanswered("unified memory request %lu", number);
    }
  }
}

} // namespace mock
