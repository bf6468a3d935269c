// The binary tree of empty tasks, with the payload and the work of `src/graph/tree.rs`. The answer is the sum over
// the leaves.
#pragma once

#include <algorithm>
#include <vector>

#include "common.cuh"

struct alignas(16) Node {
  uint32_t height;
  uint32_t words[3];

  __device__ Node Child(uint32_t side) const { return {height - 1, {words[1], words[2], words[0] + side}}; }
  __device__ uint32_t Value() const { return words[0] + words[1] + words[2] + 1; }
};

// Additions to the answer are spread over this many words.
constexpr unsigned kTotals = 1024;

struct TreeCounters {
  uint32_t lengths[2];  // They alternate, so that a launch clears the next one's.
  Total totals[kTotals];
};

inline Total ReadTotal(const TreeCounters* counters) {
  TreeCounters copy;
  Check(cudaMemcpy(&copy, counters, sizeof copy, cudaMemcpyDeviceToHost));
  Total total = 0;
  for (const Total part : copy.totals) total += part;
  return total;
}

constexpr uint32_t kSubtreeHeight = 8;

// Each thread goes down to a subtree of its own, and visits every node of it with a stack in shared memory. This
// split is static, so it works only because the tree's shape is known.
__global__ void WalkSubtrees(uint32_t height, uint32_t top_levels, TreeCounters* counters) {
  __shared__ Node stack[kSubtreeHeight][kThreads];
  const uint64_t thread = blockIdx.x * kThreads + threadIdx.x;
  Total total = 0;
  for (uint64_t path = thread; path >> top_levels == 0; path += gridDim.x * kThreads) {
    Node node = {height, {}};
    for (uint32_t level = 0; level < top_levels; ++level) node = node.Child(path >> level & 1);
    for (uint32_t waiting = 0;;) {
      while (node.height != 0) {
        stack[waiting++][threadIdx.x] = node.Child(1);
        node = node.Child(0);
      }
      total += node.Value();
      if (waiting == 0) break;
      node = stack[--waiting][threadIdx.x];
    }
  }
  WarpAdd(total, &counters->totals[thread / 32 % kTotals]);
}

inline void SearchDepthFirst(uint32_t height) {
  const uint32_t top_levels = height - std::min(height, kSubtreeHeight);
  const auto blocks = static_cast<unsigned>(std::clamp<uint64_t>((uint64_t{1} << top_levels) / kThreads, 1, 1 << 15));
  TreeCounters* const counters = Allocate<TreeCounters>(1);
  Total total = 0;
  const auto reset = [&] { Check(cudaMemset(counters, 0, sizeof *counters)); };
  const double seconds = MedianSeconds(reset, [&] {
    WalkSubtrees<<<blocks, kThreads>>>(height, top_levels, counters);
    total = ReadTotal(counters);
  });
  Report(seconds, total);
}

__global__ void ExpandLevel(const Node* nodes, uint32_t count, Node* children, TreeCounters* counters, unsigned turn) {
  const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
  const Node node = nodes[min(index, count - 1)];
  const bool is_parent = index < count && node.height != 0;
  const uint32_t place = BlockReserve(is_parent ? 2 : 0, &counters->lengths[turn]);
  if (is_parent) children[place] = node.Child(0), children[place + 1] = node.Child(1);
  const uint32_t value = WarpScan(index < count && node.height == 0 ? node.Value() : 0);
  if (threadIdx.x % 32 == 31 && value != 0) atomicAdd(&counters->totals[index / 32 % kTotals], value);
  if (index == 0) counters->lengths[1 - turn] = 0;
}

// One launch for each level. A level that is too large is taken a part at a time, depth first.
inline void SearchByLevels(uint32_t height) {
  constexpr uint32_t kPart = 1U << 24;
  struct Level {
    Node* nodes;
    uint32_t count;
    unsigned side;
  };
  // Levels alternate between two stacks, so that a level that is used up makes room at once.
  const size_t room = size_t{16} * kPart;
  Node* const stacks[2] = {Allocate<Node>(room), Allocate<Node>(room)};
  TreeCounters* const counters = Allocate<TreeCounters>(1);
  uint32_t* length = nullptr;
  Check(cudaMallocHost(&length, sizeof *length));

  const auto reset = [&] {
    const Node root = {height, {}};
    Check(cudaMemset(counters, 0, sizeof *counters));
    Check(cudaMemcpy(stacks[0], &root, sizeof root, cudaMemcpyHostToDevice));
  };
  const double seconds = MedianSeconds(reset, [&] {
    std::vector<Level> levels = {{stacks[0], 1, 0}};
    Node* tops[2] = {stacks[0], stacks[1]};
    for (unsigned turn = 0; !levels.empty(); turn = 1 - turn) {
      Level& level = levels.back();
      const unsigned side = 1 - level.side;
      const uint32_t count = std::min(level.count, kPart);
      level.count -= count;
      tops[level.side] = level.nodes + level.count;
      if (tops[side] + 2 * kPart > stacks[side] + room) Fail("the tree is too large");
      ExpandLevel<<<(count + kThreads - 1) / kThreads, kThreads>>>(tops[level.side], count, tops[side], counters, turn);
      Check(cudaMemcpy(length, &counters->lengths[turn], sizeof *length, cudaMemcpyDeviceToHost));
      if (level.count == 0) levels.pop_back();
      if (*length != 0) levels.push_back({tops[side], *length, side});
    }
  });
  Report(seconds, ReadTotal(counters));
}
