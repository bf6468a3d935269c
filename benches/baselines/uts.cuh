// Unbalanced Tree Search, level by level, in one cooperative launch. The answer is the number of nodes below the root.
//
// It has the shortcuts of `procedures/uts`: a table in place of the logarithm, a hash that is specialised to its
// message and uses the multiplier too, and no hash for the last level of a geometric tree, whose nodes it only
// counts. A frontier holds only nodes that have children.
#pragma once

#include <cooperative_groups.h>

#include <algorithm>
#include <cmath>

#include "common.cuh"

struct Digest {
  uint32_t words[5];

  __host__ __device__ uint32_t Random() const { return words[4] & 0x7fffffff; }
};

constexpr double kRandomValues = 2147483648.0;

__host__ __device__ inline uint32_t Rotate(uint32_t word, int bits) { return word << bits | word >> (32 - bits); }

// SHA-1 of one padded block. `one` is 1. If the compiler cannot see that, two additions of each round go to the
// multiplier, which is otherwise idle.
__host__ __device__ __forceinline__ Digest Sha1(uint32_t* w, uint32_t one) {
  constexpr uint32_t kStart[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
  uint32_t a = kStart[0], b = kStart[1], c = kStart[2], d = kStart[3], e = kStart[4];
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (int t = 0; t < 80; ++t) {
    if (t >= 16) w[t % 16] = Rotate(w[(t + 13) % 16] ^ w[(t + 8) % 16] ^ w[(t + 2) % 16] ^ w[t % 16], 1);
    const uint32_t mix = t < 20 ? (b & c) | (~b & d) : t / 20 == 2 ? (b & c) | (b & d) | (c & d) : b ^ c ^ d;
    const uint32_t key = t < 20 ? 0x5a827999 : t < 40 ? 0x6ed9eba1 : t < 60 ? 0x8f1bbcdc : 0xca62c1d6;
    const uint32_t sum = ((key + w[t % 16]) * one + e) * one + mix + Rotate(a, 5);
    e = d, d = c, c = Rotate(b, 30), b = a, a = sum;
  }
  return {{a + kStart[0], b + kStart[1], c + kStart[2], d + kStart[3], e + kStart[4]}};
}

inline Digest Root(uint32_t seed) {
  uint32_t block[16] = {0, 0, 0, 0, seed, 0x80000000};
  block[15] = 160;
  return Sha1(block, 1);
}

__device__ __forceinline__ Digest Child(const Digest& parent, uint32_t index, uint32_t one) {
  const uint32_t* const p = parent.words;
  uint32_t block[16] = {p[0], p[1], p[2], p[3], p[4], index, 0x80000000};
  block[15] = 192;
  return Sha1(block, one);
}

struct UtsCounters {
  Total nodes;
  uint32_t lengths[3];  // In turn: of the frontier that is read, that which is written, and one that is cleared.
  uint32_t overflowed;
};

// Two frontiers in global memory, which swap roles at each turn. A grid barrier separates the turns.
template <typename Parent>
struct Frontiers {
  Parent* parents;
  uint32_t capacity;
  UtsCounters* counters;

  __device__ Parent* Items(uint32_t turn) const { return parents + size_t{capacity} * (turn % 2); }

  // All threads call this at the start of a turn. It gives the length of the frontier to read.
  __device__ uint32_t Begin(uint32_t turn) const {
    cooperative_groups::this_grid().sync();
    if (blockIdx.x == 0 && threadIdx.x == 0) counters->lengths[(turn + 2) % 3] = 0;
    return min(counters->lengths[turn % 3], capacity);
  }

  // All lanes of a warp call this. It adds to the frontier that `turn` will read.
  __device__ void AppendIf(bool wanted, const Parent& parent, uint32_t turn) const {
    const uint32_t place = WarpReserveOne(wanted, &counters->lengths[turn % 3]);
    if (wanted && place < capacity) Items(turn)[place] = parent;
    if (wanted && place >= capacity) counters->overflowed = 1;
  }
};

template <typename Tree>
void SearchUts(void (*kernel)(Tree, Frontiers<typename Tree::Parent>), Tree tree, unsigned threads,
               int most_blocks_per_multiprocessor, uint32_t capacity) {
  using Parent = typename Tree::Parent;
  Frontiers<Parent> frontiers = {Allocate<Parent>(size_t{2} * capacity), capacity, Allocate<UtsCounters>(1)};
  int resident = 0;
  Check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, 0));
  const unsigned blocks = Multiprocessors() * std::min(resident, most_blocks_per_multiprocessor);
  void* arguments[] = {&tree, &frontiers};
  UtsCounters counters;
  const auto reset = [&] { Check(cudaMemset(frontiers.counters, 0, sizeof counters)); };
  const double seconds = MedianSeconds(reset, [&] {
    Check(cudaLaunchCooperativeKernel(kernel, blocks, threads, arguments));
    Check(cudaMemcpy(&counters, frontiers.counters, sizeof counters, cudaMemcpyDeviceToHost));
  });
  if (counters.overflowed != 0) Fail("a level is too large");
  Report(seconds, counters.nodes);
}
