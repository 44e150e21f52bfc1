// What the mock knows: the card, the driver's objects, and memory. docs/verify.md has the overview.
//
// Requests are read by byte offset, because few fields of each matter here. Comments give each
// request's name in NVIDIA's public headers, where its layout is found.

#pragma once

#include "cards.hpp"

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace mock {

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = uint64_t;

inline constexpr u32 k_ok = 0;
inline constexpr u32 k_no_memory = 0x51;
inline constexpr u32 k_not_supported = 0x56;
inline constexpr u32 k_none = 0xffffffff;
inline constexpr u32 k_gpu_id = 0x100;
inline constexpr u64 k_page = 4096;

// A request's parameters.
struct Fields
{
  u8* base = nullptr;

  u32&
  word(size_t offset) const
  {
    return *reinterpret_cast<u32*>(base + offset);
  }

  u64&
  wide(size_t offset) const
  {
    return *reinterpret_cast<u64*>(base + offset);
  }

  Fields
  pointer(size_t offset) const
  {
    return {*reinterpret_cast<u8**>(base + offset)};
  }

  Fields
  from(size_t offset) const
  {
    return {base + offset};
  }

  char*
  text(size_t offset) const
  {
    return reinterpret_cast<char*>(base + offset);
  }
};

// Anything that has a handle. Memory is a range of the store, or the process's own pages.
struct Object
{
  u32 type = 0;
  u32 parent = 0;
  u8* bytes = nullptr;
  u64 size = 0;
  bool is_on_card = false;
};

using Registers = std::map<u32, u32>; // the last value sent to each method

struct Channel
{
  Fields control; // the page that holds the ring's two positions
  u64 ring = 0;
  u32 entries = 0;
  std::vector<u32> pending; // fetched commands, of which the first `done` have run
  size_t done = 0;
  u32 engine[8] = {}; // the class bound to each subchannel
  Registers registers[8];
  std::vector<u8> upload;
};

struct Range
{
  u64 size = 0;
  u8* bytes = nullptr;
};

enum class Node
{
  none,
  control,
  gpu,
  uvm
};

struct File
{
  Node node = Node::none;
  u8* to_map = nullptr; // what the next mmap of this file shows
  bool is_for_events = false;
};

struct State
{
  std::recursive_mutex mutex;
  const pid_t owner = getpid();
  int store_file = -1; // sparse; it holds all memory that the driver asks for
  u8* store = nullptr;
  u64 store_used = k_page;
  u64 card_used = 0;
  u64 launches = 0;
  u32 next_handle = 0xc1d00001;
  bool is_running = false;
  std::map<int, File> files;
  std::map<u64, Object> objects; // by key()
  std::map<u64, Channel> channels;
  std::map<u64, Range> mapped; // by the card's address
};

// Shows every request where MOCK_CARD_TRACE is 1, and with 2 every command to the card as well.
__attribute__((format(printf, 2, 3))) void trace(u64 level, const char* format, ...);

// Says that the mock left something undone: on standard error, and in the file MOCK_CARD_LOG.
__attribute__((format(printf, 1, 2))) void unanswered(const char* format, ...);

// False where MOCK_CARD is "none": the mock then only keeps the driver from making device files.
bool has_card();
const Card& card();
const char* driver_version();
int driver_branch();

// A child process does not inherit the state. After vfork it even shares this memory.
bool has_state();
void make_state();
State& state();

u64 round_up(u64 value, u64 step);
u64 key(u32 client, u32 handle);
u64 card_free();
u32 give_memory(Object& object, u64 size, bool is_on_card);
void release_object(u32 client, u32 handle);
void unmap(u64 address, u64 size);

// The host's view of one of the card's addresses, and how many bytes follow it. Null if unmapped.
Range resolve(u64 address);

// Visits each stretch of the host's memory behind the addresses, with its offset among them.
void each_piece(u64 address, u64 size, const std::function<void(Range, u64)>& visit);
void load(u64 address, void* to, u64 size);
void store(u64 address, const void* from, u64 size);

// engine.cpp. The first runs what the driver has queued, and says whether there was any.
bool run_channels();
void start_card();

// answers.cpp
u32 control(u32 client, u32 command, Fields p, u32 size);

// requests.cpp
void resource_request(int descriptor, u32 number, Fields p, u32 size);
void uvm_request(u64 number, Fields p);

} // namespace mock
