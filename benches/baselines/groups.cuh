// The loop of `graph/groups.rs`, with the bare intrinsics and a warp for each task.
#pragma once

#include "common.cuh"

__global__ void Stir(uint32_t tasks, uint32_t rounds, Total* total) {
  const uint32_t thread = blockIdx.x * kThreads + threadIdx.x;
  if (thread / 32 >= tasks) return;
  uint32_t value = thread * 0x9e3779b9;
  for (uint32_t round = 0; round < rounds; ++round) {
    value = value * 5 + __shfl_sync(kAllLanes, value, static_cast<int>(value >> 27));
    value ^= __ballot_sync(kAllLanes, value >> 31);
    value += __shfl_sync(kAllLanes, value, 0);
    if (__all_sync(kAllLanes, value == 0)) break;
  }
  WarpAdd(value, total);
}

// Unused shared memory holds a multiprocessor to `warps`.
inline void StirGroups(uint32_t tasks, uint32_t rounds, uint32_t warps) {
  size_t unused = 0;
  while (ResidentBlocks(Stir, kThreads, unused) * (kThreads / 32) > warps * Multiprocessors()) unused += 1024;
  Total *const total = Allocate<Total>(1), answer = 0;
  const auto reset = [&] { Check(cudaMemset(total, 0, sizeof answer)); };
  const double seconds = MedianSeconds(reset, [&] {
    Stir<<<(tasks + kThreads / 32 - 1) / (kThreads / 32), kThreads, unused>>>(tasks, rounds, total);
    Check(cudaMemcpy(&answer, total, sizeof answer, cudaMemcpyDeviceToHost));
  });
  Report(seconds, answer);
}
