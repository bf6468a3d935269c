// Trees, one level at a launch. A level that is too large is taken a part at a time, depth first.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "common.cuh"

// The binary tree of empty tasks. Its answer is the sum over the leaves.
struct BinaryTree {
  using Node = uint4;
  __device__ uint32_t Visit(Node* node, uint32_t* value) const {
    *value = node->x == 0 ? node->y + node->z + node->w + 1 : 0;
    return node->x == 0 ? 0 : 2;
  }
  __device__ Node Child(const Node& node, uint32_t side) const { return {node.x - 1, node.z, node.w, node.y + side}; }
};

struct alignas(16) UtsNode {
  uint32_t state[5];  // The parent's, until the node is visited.
  uint32_t index;
  uint32_t depth;
};

__host__ __device__ inline uint32_t Rotate(uint32_t word, int bits) { return word << bits | word >> (32 - bits); }

// SHA-1 of `state` alone, or of it and `index`.
__host__ __device__ inline void Sha1(uint32_t* state, bool with_index, uint32_t index) {
  constexpr uint32_t kStart[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
  uint32_t w[16] = {state[0], state[1], state[2], state[3], state[4]};
  w[5] = with_index ? index : 0x80000000;
  w[6] = with_index ? 0x80000000 : 0;
  w[15] = with_index ? 192 : 160;
  uint32_t a = kStart[0], b = kStart[1], c = kStart[2], d = kStart[3], e = kStart[4];
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (int t = 0; t < 80; ++t) {
    if (t >= 16) w[t % 16] = Rotate(w[(t + 13) % 16] ^ w[(t + 8) % 16] ^ w[(t + 2) % 16] ^ w[t % 16], 1);
    const uint32_t mix = t < 20   ? ((b & c) | (~b & d)) + 0x5a827999
                         : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                         : t < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                                  : (b ^ c ^ d) + 0xca62c1d6;
    const uint32_t sum = Rotate(a, 5) + mix + e + w[t % 16];
    e = d, d = c, c = Rotate(b, 30), b = a, a = sum;
  }
  state[0] = a + kStart[0], state[1] = b + kStart[1], state[2] = c + kStart[2];
  state[3] = d + kStart[3], state[4] = e + kStart[4];
}

// Unbalanced Tree Search. Its answer is the number of nodes below the root.
struct UtsTree {
  using Node = UtsNode;
  double log_failure;  // Geometric: ln(1 - p). Zero for a binomial tree.
  uint32_t depth;
  double probability;
  uint32_t children;

  __host__ __device__ uint32_t Children(const Node& node) const {
    const double u = (node.state[4] & 0x7fffffff) / 2147483648.0;
    if (log_failure == 0) return u < probability ? children : 0;
    return node.depth < depth ? static_cast<uint32_t>(fmin(100.0, log(1 - u) / log_failure)) : 0;
  }
  __device__ uint32_t Visit(Node* node, uint32_t* value) const {
    Sha1(node->state, true, node->index);
    *value = 1;
    return Children(*node);
  }
  __host__ __device__ Node Child(Node node, uint32_t index) const {
    node.index = index;
    node.depth += 1;
    return node;
  }
};

constexpr uint32_t kPart = 1U << 24;
constexpr uint32_t kMostChildren = 6 * kPart;
constexpr unsigned kTotals = 1024;

// Counters alternate, so that a launch clears the next one's.
struct LevelState {
  uint32_t lengths[2];
  unsigned long long totals[kTotals];  // NOLINT(runtime/int): the type that atomicAdd takes.
};

template <typename Tree>
__global__ void Expand(Tree tree, const typename Tree::Node* nodes, uint32_t count, typename Tree::Node* children,
                       LevelState* state, unsigned turn) {
  const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
  typename Tree::Node node = nodes[min(index, count - 1)];
  uint32_t value = 0;
  const uint32_t child_count = index < count ? tree.Visit(&node, &value) : 0;
  const uint32_t place = BlockReserve(child_count, &state->lengths[turn]);
  for (uint32_t child = 0; child < child_count && place + child < kMostChildren; ++child) {
    children[place + child] = tree.Child(node, child);
  }
  value = WarpScan(value);
  if (threadIdx.x % 32 == 31 && value != 0) atomicAdd(&state->totals[index / 32 % kTotals], value);
  if (index == 0) state->lengths[1 - turn] = 0;
}

template <typename Tree>
void SearchTree(const Tree& tree, const std::vector<typename Tree::Node>& roots) {
  using Node = typename Tree::Node;
  struct Level {
    Node* nodes;
    uint32_t count;
    unsigned side;
  };
  // Levels alternate between two stacks, so that a level that is used up makes room at once.
  const size_t room = size_t{5} * kMostChildren;
  Node* const stacks[2] = {Allocate<Node>(room), Allocate<Node>(room)};
  LevelState* const state = Allocate<LevelState>(1);
  uint32_t* length = nullptr;
  Check(cudaMallocHost(&length, sizeof *length));

  const auto reset = [&] {
    Check(cudaMemset(state, 0, sizeof *state));
    Check(cudaMemcpy(stacks[0], roots.data(), roots.size() * sizeof(Node), cudaMemcpyHostToDevice));
  };
  const double seconds = MedianSeconds(reset, [&] {
    std::vector<Level> levels = {{stacks[0], static_cast<uint32_t>(roots.size()), 0}};
    Node* tops[2] = {stacks[0], stacks[1]};
    for (unsigned turn = 0; !levels.empty(); turn = 1 - turn) {
      Level& level = levels.back();
      const unsigned side = 1 - level.side;
      const uint32_t count = std::min(level.count, kPart);
      level.count -= count;
      tops[level.side] = level.nodes + level.count;
      if (tops[side] + kMostChildren > stacks[side] + room) Fail("the tree is too large");
      Expand<<<(count + kThreads - 1) / kThreads, kThreads>>>(tree, tops[level.side], count, tops[side], state, turn);
      Check(cudaMemcpy(length, &state->lengths[turn], sizeof *length, cudaMemcpyDeviceToHost));
      if (*length > kMostChildren) Fail("a level is too large");
      if (level.count == 0) levels.pop_back();
      if (*length != 0) levels.push_back({tops[side], *length, side});
    }
  });
  LevelState last;
  Check(cudaMemcpy(&last, state, sizeof last, cudaMemcpyDeviceToHost));
  uint64_t total = 0;
  for (const auto part : last.totals) total += part;
  std::printf("%.9f %lu\n", seconds, total);
}
