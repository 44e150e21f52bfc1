#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace oldflame {

// Capped, since each worker holds buffers and the disk sets the pace beyond a few.
inline size_t
worker_count()
{
  return std::clamp<size_t>(std::thread::hardware_concurrency(), 1, 8);
}

// Calls work(0) to work(count - 1), starting them in order, by default on all cores. An exception
// from one call is rethrown when the others have ended.
template <typename Work>
void
parallel_for(size_t count, const Work& work, size_t workers = worker_count())
{
  std::atomic<size_t> next = 0;
  const auto take_next = [&] {
    for (size_t index = next++; index < count; index = next++) {
      work(index);
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(workers, count)) {
    helpers.push_back(std::async(std::launch::async, take_next));
  }
  take_next();
  for (auto& helper : helpers) {
    helper.get();
  }
}

} // namespace oldflame
