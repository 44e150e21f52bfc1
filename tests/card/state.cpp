#include "state.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace mock {

namespace {

constexpr u64 k_store_size = u64{1} << 39;

std::atomic<State*> g_state; // null until a device is opened; never freed, as a thread uses it

const char*
setting(const char* name, const char* otherwise)
{
  const char* value = getenv(name);
  return value && *value ? value : otherwise;
}

u32
number_setting(const char* name)
{
  return static_cast<u32>(strtoul(setting(name, "0"), nullptr, 10));
}

// A driver that crashes or hangs, for tests: it does so when it asks for that many MiB at once.
void
break_down_at(u64 mib)
{
  if (mib > 0 && mib == number_setting("MOCK_CARD_CRASH_AT_MIB")) {
    raise(SIGSEGV);
  }
  while (mib > 0 && mib == number_setting("MOCK_CARD_HANG_AT_MIB")) {
    pause();
  }
}

bool
is_in_store(const u8* bytes)
{
  return bytes >= state().store && bytes < state().store + k_store_size;
}

} // namespace

void
trace(u64 level, const char* format, ...)
{
  static const u64 wanted = number_setting("MOCK_CARD_TRACE");
  if (level > wanted) {
    return;
  }
  char line[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  fprintf(stderr, "mock card: %s\n", line);
}

void
unanswered(const char* format, ...)
{
  char line[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  trace(0, "unanswered: %s", line);
  if (FILE* log = fopen(setting("MOCK_CARD_LOG", ""), "ae")) {
    fprintf(log, "%s\n", line);
    fclose(log);
  }
}

bool
has_card()
{
  return std::string_view(setting("MOCK_CARD", "none")) != "none";
}

const Card&
card()
{
  static const Card chosen = [] {
    for (Card candidate : k_cards) {
      if (strcmp(setting("MOCK_CARD", ""), candidate.key) == 0) {
        if (const u32 size = number_setting("MOCK_CARD_MIB")) {
          candidate.memory_mib = size;
        }
        return candidate;
      }
    }
    trace(0, "MOCK_CARD names no known card");
    _exit(2);
  }();
  return chosen;
}

const char*
driver_version()
{
  return setting("MOCK_CARD_VERSION", "470.256.02");
}

int
driver_branch()
{
  return atoi(driver_version());
}

bool
has_state()
{
  return g_state && g_state.load()->owner == getpid();
}

void
make_state()
{
  static std::mutex creation;
  const std::lock_guard lock(creation);
  if (has_state()) {
    return;
  }
  auto* made = new State;
  made->store_file = memfd_create("mock-card", MFD_CLOEXEC);
  void* bytes = mmap(
    nullptr, k_store_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, made->store_file, 0);
  if (bytes == MAP_FAILED || ftruncate(made->store_file, k_store_size) != 0) {
    perror("mock card: no room for the card's memory");
    _exit(3);
  }
  made->store = static_cast<u8*>(bytes);
  g_state = made;
}

State&
state()
{
  return *g_state;
}

u64
round_up(u64 value, u64 step)
{
  return (value + step - 1) / step * step;
}

u64
key(u32 client, u32 handle)
{
  return u64{client} << 32 | handle;
}

u64
card_free()
{
  // As if other programs held so much.
  static const u64 taken = number_setting("MOCK_CARD_TAKEN_MIB");
  return ((card().memory_mib - taken) << 20) - state().card_used;
}

u32
give_memory(Object& object, u64 size, bool is_on_card)
{
  State& s = state();
  size = round_up(size, k_page);
  break_down_at(size >> 20);
  if ((is_on_card && size > card_free()) || size > k_store_size - s.store_used) {
    return k_no_memory;
  }
  object.bytes = s.store + s.store_used;
  object.size = size;
  object.is_on_card = is_on_card;
  s.store_used += size;
  s.card_used += is_on_card ? size : 0;
  return k_ok;
}

void
release_object(u32 client, u32 handle)
{
  State& s = state();
  const auto found = s.objects.find(key(client, handle));
  if (found == s.objects.end()) {
    return;
  }
  const Object object = found->second;
  s.objects.erase(found);
  s.channels.erase(key(client, handle));
  if (is_in_store(object.bytes)) {
    madvise(object.bytes, object.size, MADV_REMOVE);
    s.card_used -= object.is_on_card ? object.size : 0;
  }
  std::vector<u32> children;
  for (const auto& [other_key, other] : s.objects) {
    if (other_key >> 32 == client && other.parent == handle) {
      children.push_back(static_cast<u32>(other_key));
    }
  }
  for (const u32 child : children) {
    release_object(client, child);
  }
}

void
unmap(u64 address, u64 size)
{
  auto& mapped = state().mapped;
  mapped.erase(mapped.lower_bound(address), mapped.lower_bound(address + size));
}

Range
resolve(u64 address)
{
  auto range = state().mapped.upper_bound(address);
  if (range == state().mapped.begin()) {
    return {};
  }
  --range;
  const u64 offset = address - range->first;
  if (offset >= range->second.size) {
    return {};
  }
  return {range->second.size - offset, range->second.bytes + offset};
}

void
each_piece(u64 address, u64 size, const std::function<void(Range, u64)>& visit)
{
  for (u64 done = 0; done < size;) {
    Range range = resolve(address + done);
    if (!range.bytes) {
      return unanswered("nothing is mapped at %#lx", address + done);
    }
    range.size = std::min(range.size, size - done);
    visit(range, done);
    done += range.size;
  }
}

void
load(u64 address, void* to, u64 size)
{
  each_piece(address, size, [&](Range piece, u64 at) {
    memmove(static_cast<u8*>(to) + at, piece.bytes, piece.size);
  });
}

void
store(u64 address, const void* from, u64 size)
{
  each_piece(address, size, [&](Range piece, u64 at) {
    memmove(piece.bytes, static_cast<const u8*>(from) + at, piece.size);
  });
}

} // namespace mock
