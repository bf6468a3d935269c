// Shortest paths by the Near-Far method of Davidson, Baxter, Garland and Owens, in one cooperative launch.
//
// Vertices nearer than a threshold are relaxed turn after turn, with a grid barrier in between. The others wait in a
// far pile. When none is near, the threshold rises by `delta`, and the pile is split again. As in
// `graph/shortest_paths.rs`, an entry carries its edges, and one that has been overtaken is dropped.
#pragma once

#include <cooperative_groups.h>

#include <algorithm>
#include <vector>

#include "common.cuh"

namespace near_far {

// A near entry has at most so many edges, so that a vertex of high degree is shared out.
constexpr uint32_t kRun = 128;
constexpr uint32_t kFew = 4;

struct alignas(16) Entry {
  uint32_t vertex, distance, first, end;
};

// Each pile has three lengths in turn: the one that is read, the one that is written, and one that is cleared.
struct Counters {
  uint32_t near[3], far[3], overflowed;
};

struct Search {
  const uint32_t* offsets;
  const uint2* edges;  // The target and the length.
  uint32_t* distances;
  Entry* piles;  // Two near ones, and two far ones.
  Counters* counters;
  uint32_t capacity, delta;
};

// Where one turn puts what it finds. All lanes of a warp call its methods.
struct Piles {
  Entry *near, *far;
  uint32_t *near_length, *far_length, *overflowed;
  uint32_t threshold, capacity;

  __device__ void Put(Entry* pile, uint32_t place, const Entry& entry) const {
    if (place < capacity) pile[place] = entry;
    if (place >= capacity) *overflowed = 1;
  }

  __device__ uint32_t Runs(const Entry& entry) const {
    return entry.distance < threshold ? (entry.end - entry.first + kRun - 1) / kRun : 0;
  }

  // Adds each lane's entries that have edges. The two reservations are in flight together.
  template <uint32_t kCount>
  __device__ void Add(const Entry (&entries)[kCount]) const {
    uint32_t runs = 0, waiting = 0;
    for (const Entry& entry : entries) {
      runs += Runs(entry);
      waiting += entry.distance >= threshold && entry.first != entry.end;
    }
    if (!__any_sync(kAllLanes, runs + waiting != 0)) return;
    const uint32_t near_end = WarpScan(runs), far_end = WarpScan(waiting), lane = threadIdx.x % 32;
    const uint32_t near_start = lane == 31 && near_end != 0 ? atomicAdd(near_length, near_end) : 0;
    const uint32_t far_start = lane == 31 && far_end != 0 ? atomicAdd(far_length, far_end) : 0;
    uint32_t near_place = __shfl_sync(kAllLanes, near_start, 31) + near_end - runs;
    uint32_t far_place = __shfl_sync(kAllLanes, far_start, 31) + far_end - waiting;
    for (const Entry& entry : entries) {
      if (entry.distance >= threshold && entry.first != entry.end) Put(far, far_place++, entry);
      if (Runs(entry) == 1) Put(near, near_place, entry);
      for (unsigned large = __ballot_sync(kAllLanes, Runs(entry) > 1); large != 0; large &= large - 1) {
        const auto its = [&](uint32_t value) { return __shfl_sync(kAllLanes, value, __ffs(large) - 1); };
        const Entry whole = {its(entry.vertex), its(entry.distance), its(entry.first), its(entry.end)};
        const uint32_t place = its(near_place);
        for (uint32_t run = lane, first; (first = whole.first + run * kRun) < whole.end; run += 32) {
          Put(near, place + run, {whole.vertex, whole.distance, first, min(first + kRun, whole.end)});
        }
      }
      near_place += Runs(entry);
    }
  }
};

__device__ inline bool IsOvertaken(const Search& search, const Entry& entry) {
  return __ldcg(&search.distances[entry.vertex]) < entry.distance;
}

// Each lane follows its own few edges, with all of a kind of load in flight together.
__device__ inline void FollowFew(const Search& search, const Entry& from, const Piles& piles) {
  uint2 edges[kFew];
  Entry found[kFew];
  uint32_t before[kFew];
  for (uint32_t i = 0; i < kFew; ++i) {
    edges[i] = from.first + i < from.end ? __ldg(&search.edges[from.first + i]) : uint2{};
  }
  const uint32_t degree = IsOvertaken(search, from) ? 0 : from.end - from.first;
  for (uint32_t i = 0; i < kFew; ++i) {
    const uint32_t target = edges[i].x;
    found[i] = {target, from.distance + edges[i].y, __ldg(&search.offsets[target]), __ldg(&search.offsets[target + 1])};
    before[i] = i < degree ? atomicMin(&search.distances[target], found[i].distance) : 0;
  }
  for (uint32_t i = 0; i < kFew; ++i) found[i].end = found[i].distance < before[i] ? found[i].end : found[i].first;
  piles.Add(found);
}

// The warp shares out the edges of its 32 entries evenly, several for each lane at a time.
__device__ inline void FollowMany(const Search& search, const Entry& from, const Piles& piles) {
  const uint32_t end = WarpScan(IsOvertaken(search, from) ? 0 : from.end - from.first);
  const uint32_t total = __shfl_sync(kAllLanes, end, 31);
  for (uint32_t done = 0; done < total; done += 32 * kFew) {
    Entry found[kFew];
    uint32_t before[kFew];
    for (uint32_t i = 0; i < kFew; ++i) {
      const uint32_t mine = min(done + 32 * i + threadIdx.x % 32, total - 1);
      int owner = 0;
      for (int stride = 16; stride > 0; stride /= 2) {
        if (__shfl_sync(kAllLanes, end, owner + stride - 1) <= mine) owner += stride;
      }
      const uint2 edge = __ldg(&search.edges[__shfl_sync(kAllLanes, from.end - end, owner) + mine]);
      found[i] = {edge.x, __shfl_sync(kAllLanes, from.distance, owner) + edge.y, 0, 0};
    }
    for (uint32_t i = 0; i < kFew; ++i) before[i] = search.distances[found[i].vertex];
    for (uint32_t i = 0; i < kFew; ++i) {
      if (found[i].distance < before[i]) before[i] = atomicMin(&search.distances[found[i].vertex], found[i].distance);
    }
    for (uint32_t i = 0; i < kFew; ++i) {
      if (found[i].distance >= before[i]) continue;
      found[i].first = __ldg(&search.offsets[found[i].vertex]);
      found[i].end = __ldg(&search.offsets[found[i].vertex + 1]);
    }
    piles.Add(found);
  }
}

__global__ void __launch_bounds__(kThreads) Relax(const __grid_constant__ Search search) {
  Counters* const counters = search.counters;
  // Neighbouring warps' entries go to different multiprocessors, since a turn often has few.
  const uint32_t thread = (threadIdx.x / 32 * gridDim.x + blockIdx.x) * 32 + threadIdx.x % 32;
  const auto pile = [&](uint32_t number) { return search.piles + size_t{search.capacity} * number; };
  for (uint32_t turn = 0, splits = 0;; ++turn) {
    const uint32_t near = __ldcg(&counters->near[turn % 3]), is_split = near == 0;
    const uint32_t length = min(is_split ? __ldcg(&counters->far[splits % 3]) : near, search.capacity);
    if (length == 0) return;
    const Entry* const entries = pile(is_split ? 2 + splits % 2 : turn % 2);
    splits += is_split;
    if (thread == 0) counters->near[(turn + 2) % 3] = counters->far[(splits + 1) % 3] = 0;
    const Piles piles = {pile((turn + 1) % 2),       pile(2 + splits % 2),  &counters->near[(turn + 1) % 3],
                         &counters->far[splits % 3], &counters->overflowed, splits * search.delta,
                         search.capacity};
    for (uint32_t index = thread; index / 32 * 32 < length; index += gridDim.x * blockDim.x) {
      Entry entry[1] = {index < length ? entries[index] : Entry{}};
      if (is_split) {
        if (IsOvertaken(search, entry[0])) entry[0].end = entry[0].first;
        piles.Add(entry);
      } else if (__all_sync(kAllLanes, entry[0].end - entry[0].first <= kFew)) {
        FollowFew(search, entry[0], piles);
      } else {
        FollowMany(search, entry[0], piles);
      }
    }
    cooperative_groups::this_grid().sync();
  }
}

// Reads the offsets and the edges from standard input. The answer is the sum of distance + 1.
inline void Run(size_t vertices, size_t edges, uint32_t root, uint32_t delta) {
  const std::vector<uint32_t> offsets = ReadInput<uint32_t>(vertices + 1);
  const auto capacity = static_cast<uint32_t>(4 * vertices + edges / 16);
  Search search = {Upload(offsets),
                   Upload(ReadInput<uint2>(edges)),
                   Allocate<uint32_t>(vertices),
                   Allocate<Entry>(size_t{4} * capacity),
                   Allocate<Counters>(1),
                   capacity,
                   delta};
  // A graph of low degree has many small turns, and the barrier of a small grid is quicker.
  uint32_t blocks = edges < 4 * vertices ? Multiprocessors() : ResidentBlocks(Relax, kThreads);
  Counters counters;
  const auto reset = [&] {
    const Entry first = {root, 0, offsets[root], offsets[root + 1]};
    counters = {{}, {1}, 0};
    Check(cudaMemset(search.distances, 0xff, vertices * sizeof(uint32_t)));
    Check(cudaMemset(search.distances + root, 0, sizeof(uint32_t)));
    Check(cudaMemcpy(search.piles + size_t{2} * capacity, &first, sizeof first, cudaMemcpyHostToDevice));
    Check(cudaMemcpy(search.counters, &counters, sizeof counters, cudaMemcpyHostToDevice));
  };
  void* arguments[] = {&search};
  const auto run = [&] {
    Check(cudaLaunchCooperativeKernel(Relax, blocks, kThreads, arguments));
    Check(cudaMemcpy(&counters, search.counters, sizeof counters, cudaMemcpyDeviceToHost));
  };
  const double seconds = MedianSeconds(reset, run);
  if (counters.overflowed != 0) Fail("a pile is too large");
  std::vector<uint32_t> distances(vertices);
  Check(cudaMemcpy(distances.data(), search.distances, vertices * sizeof(uint32_t), cudaMemcpyDeviceToHost));
  Total total = 0;
  for (const uint32_t distance : distances) total += distance + 1;
  Report(seconds, total);
}

}  // namespace near_far
