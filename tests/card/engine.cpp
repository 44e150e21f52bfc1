// The card itself. It moves bytes and signals semaphores, and drops every kernel.

#include "state.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

namespace mock {

namespace {

void
interrupt()
{
  for (const auto& [descriptor, file] : state().files) {
    if (file.is_for_events) {
      eventfd_write(descriptor, 1);
    }
  }
}

void
signal_semaphore(u64 address, u32 value, bool with_time)
{
  trace(2, "  semaphore %#lx = %#x", address, value);
  if (with_time) {
    const std::chrono::nanoseconds since = std::chrono::system_clock::now().time_since_epoch();
    const auto now = since.count();
    store(address + 8, &now, 8);
  }
  std::atomic_thread_fence(std::memory_order_release);
  store(address, &value, 4);
}

// The reductions as the host and the copy engine number them.
u32
reduce(u32 operation, u64 address, u32 value)
{
  u32 old = 0;
  load(address, &old, 4);
  const u32 results[] = {std::min(old, value),
                         std::max(old, value),
                         old ^ value,
                         old & value,
                         old | value,
                         old + value,
                         old >= value ? 0 : old + 1,
                         old == 0 || old > value ? value : old - 1};
  return results[operation & 7];
}

// The same, as the compute engine numbers them.
u32
reduce_for_compute(u32 operation, u64 address, u32 value)
{
  constexpr u32 k_as_host[] = {5, 0, 1, 6, 7, 3, 4, 2};
  return reduce(k_as_host[operation & 7], address, value);
}

u64
address_at(Registers& r, u32 upper)
{
  return u64{r[upper]} << 32 | r[upper + 4];
}

// False if the channel must wait.
bool
host_method(Registers& r, u32 method, u32 value)
{
  u32 now = 0;
  if (method == 0x1c) { // SEMAPHORED
    const u64 address = address_at(r, 0x10);
    const u32 operation = value & 0x1f, payload = r[0x18];
    if (operation == 2 || operation == 0x10) {
      signal_semaphore(address,
                       operation == 2 ? payload : reduce(value >> 27, address, payload),
                       !(value >> 24 & 1));
      return true;
    }
    load(address, &now, 4);
    return operation == 1   ? now == payload
           : operation == 4 ? static_cast<int32_t>(now - payload) >= 0
                            : (now & payload) != 0;
  }
  if (method == 0x6c) { // SEM_EXECUTE, from Volta on
    const u64 address = u64{r[0x60]} << 32 | r[0x5c];
    const u32 operation = value & 7, payload = r[0x64];
    if (operation == 1 || operation == 6) {
      if (value >> 24 & 1) {
        store(address + 4, &r[0x68], 4);
      }
      signal_semaphore(
        address, operation == 1 ? payload : reduce(value >> 27, address, payload), value >> 25 & 1);
      return true;
    }
    load(address, &now, 4);
    return operation == 0   ? now == payload
           : operation == 4 ? (now & payload) != 0
           : operation == 5 ? ~(now | payload) != 0
                            : static_cast<int32_t>(now - payload) >= 0;
  }
  if (method == 0x20) { // NON_STALL_INTERRUPT
    interrupt();
  }
  return true;
}

// The copy engine's LAUNCH_DMA. Of remapping, only filling with constants and plain copies are
// done.
void
copy(Registers& r, u32 flags)
{
  const bool remap = flags >> 10 & 1;
  const u32 layout = r[0x708];
  const size_t part = (layout >> 16 & 3) + 1;
  const size_t parts = (layout >> 24 & 3) + 1;
  const u64 width = u64{r[0x418]} * (remap ? part * parts : 1);
  const u32 lines = (flags & 3) == 0 ? 0 : flags >> 9 & 1 ? r[0x41c] : 1;
  if (lines && (flags >> 7 & 3) != 3 && !(remap && (layout & 4) && (flags >> 8 & 1))) {
    unanswered("a copy to or from a tiled array");
  } else {
    u8 pattern[16];
    for (u32 i = 0; i < parts; ++i) {
      memcpy(pattern + i * part, &r[(layout >> 4 * i & 7) == 5 ? 0x704 : 0x700], part);
    }
    for (u64 line = 0; line < lines; ++line) {
      const u64 from = address_at(r, 0x400) + line * r[0x410];
      each_piece(address_at(r, 0x408) + line * r[0x414], width, [&](Range to, u64 at) {
        if (remap && (layout & 4)) {
          for (u64 i = 0; i < to.size; ++i) {
            to.bytes[i] = pattern[(at + i) % (part * parts)];
          }
        } else {
          load(from + at, to.bytes, to.size);
        }
      });
    }
  }
  if (const u32 kind = flags >> 3 & 3) {
    const u64 address = address_at(r, 0x240);
    signal_semaphore(
      address, flags >> 19 & 1 ? reduce(flags >> 14, address, r[0x248]) : r[0x248], kind == 2);
  }
  if (flags >> 5 & 3) {
    interrupt();
  }
}

// Finishes a launch without running it: signals what its descriptor (QMD) asks for.
void
launch(u64 descriptor)
{
  u32 q[64] = {};
  load(descriptor, q, sizeof q);
  ++state().launches;
  const bool newer = (q[18] & 0xff) >= 0x21;
  const u32 flags = q[newer ? 4 : 6];
  trace(2, "  launch %#lx, version %#x", descriptor, q[18] & 0xff);
  for (size_t i = 0; i < 2; ++i) {
    if (flags >> (10 + i) & 1) {
      const u32* s = q + 23 + 3 * i;
      const u64 address = u64{s[1] & 0xff} << 32 | s[0];
      signal_semaphore(address,
                       s[1] >> 26 & 1 ? reduce_for_compute(s[1] >> 20, address, s[2]) : s[2],
                       !(s[1] >> 31));
    }
  }
  if ((q[18] & 0xff) >= 0x17 && (flags >> 13 & 1)) {
    launch(u64{q[newer ? 15 : 5]} << 8);
  }
}

void
compute_method(Channel& channel, Registers& r, u32 method, u32 value)
{
  if (method == 0x1b0) { // LAUNCH_DMA, of data that follows inline
    channel.upload.clear();
  } else if (method == 0x1b4) { // LOAD_INLINE_DATA
    auto& data = channel.upload;
    data.insert(data.end(), reinterpret_cast<u8*>(&value), reinterpret_cast<u8*>(&value + 1));
    const u64 width = r[0x180], lines = r[0x184];
    if (data.size() >= width * lines) {
      for (u64 line = 0; line < lines; ++line) {
        store(address_at(r, 0x188) + line * r[0x190], data.data() + line * width, width);
      }
      if ((r[0x1b0] >> 4 & 3) == 2) {
        signal_semaphore(address_at(r, 0x1dc), r[0x1e4], !(r[0x1b0] >> 12 & 1));
      }
    }
  } else if (method == 0x2bc && (value & 2)) { // SEND_SIGNALING_PCAS_B
    launch(u64{r[0x2b4]} << 8);
  } else if (method >= 0x320 && method < 0x420
             && card().compute_class >= 0xc0c0) { // LOAD_INLINE_QMD_DATA
    const u64 descriptor = address_at(r, 0x318) << 8;
    store(descriptor + method - 0x320, &value, 4);
    if (method == 0x41c) {
      launch(descriptor);
    }
  } else if (method == 0x1b0c) { // SET_REPORT_SEMAPHORE_D
    const u64 address = address_at(r, 0x1b00);
    if ((value & 3) == 0) {
      signal_semaphore(address,
                       value & 8 ? reduce_for_compute(value >> 9, address, r[0x1b08]) : r[0x1b08],
                       !(value >> 28 & 1));
    }
    if ((value & 3) == 3 || (value >> 20 & 1)) {
      interrupt();
    }
  }
}

bool
run_method(Channel& channel, u32 subchannel, u32 method, u32 value)
{
  trace(2, "method %u:%#x = %#x", subchannel, method, value);
  Registers& r = channel.registers[method < 0x100 ? 0 : subchannel];
  r[method] = value;
  if (method == 0) { // SET_OBJECT
    channel.engine[subchannel] = value & 0xffff;
  } else if (method < 0x100) {
    return host_method(r, method, value);
  } else if ((channel.engine[subchannel] & 0xff) == 0xb5 || subchannel == 4) {
    if (method == 0x300) {
      copy(r, value);
    }
  } else {
    compute_method(channel, r, method, value);
  }
  return true;
}

// Runs whole commands until they run out or one must wait; that one is run again later.
bool
run_commands(Channel& channel)
{
  const size_t start = channel.done;
  while (channel.done < channel.pending.size()) {
    const u32* words = &channel.pending[channel.done];
    const u32 kind = words[0] >> 29, subchannel = words[0] >> 13 & 7,
              method = (words[0] & 0xfff) * 4;
    const u32 operand = words[0] >> 16 & 0x1fff;
    const u32 count = kind == 1 || kind == 3 || kind == 5 ? operand : 0;
    if (channel.done + count >= channel.pending.size()) {
      break;
    }
    bool ready = kind != 4 || run_method(channel, subchannel, method, operand);
    for (u32 i = 0; i < count && ready; ++i) {
      const u32 step = kind == 1 ? i : kind == 5 && i > 0;
      ready = run_method(channel, subchannel, method + 4 * step, words[1 + i]);
    }
    if (!ready) {
      return channel.done != start;
    }
    channel.done += 1 + count;
  }
  channel.pending.erase(channel.pending.begin(),
                        channel.pending.begin() + static_cast<ptrdiff_t>(channel.done));
  const bool moved = channel.done != start;
  channel.done = 0;
  return moved;
}

} // namespace

bool
run_channels()
{
  bool moved = false;
  for (auto& [handle, channel] : state().channels) {
    u32& get = channel.control.word(0x88);
    const u32 put =
      __atomic_load_n(&channel.control.word(0x8c), __ATOMIC_ACQUIRE) % channel.entries;
    for (; get != put; get = (get + 1) % channel.entries) {
      u64 entry = 0;
      load(channel.ring + u64{8} * get, &entry, 8);
      const size_t count = entry >> 42 & 0x1fffff, had = channel.pending.size();
      trace(2, "channel %#x: %zu words", static_cast<u32>(handle), count);
      channel.pending.resize(had + count);
      load(entry & 0xff'ffff'fffc, channel.pending.data() + had, 4 * count);
    }
    moved |= run_commands(channel);
  }
  return moved;
}

// Older cards have no doorbell: the driver only writes to memory, so a thread has to watch it.
void
start_card()
{
  if (std::exchange(state().is_running, true)) {
    return;
  }
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([] {
    for (u32 idle = 0;; usleep(std::min(20 + idle, 2000u))) {
      const std::lock_guard lock(state().mutex);
      idle = run_channels() ? 0 : idle + 5;
    }
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

} // namespace mock
