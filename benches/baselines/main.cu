// The baselines in CUDA C++. Each prints its median time and its answer.
//
//   baselines perft DEPTH HAS_TABLE
//   baselines states RULES STATES
//   baselines hash-insert LOG_KEYS
//   baselines tree-by-levels HEIGHT
//   baselines tree-depth-first HEIGHT
//   baselines geometric B DEPTH SEED
//   baselines binomial B Q M SEED
//   baselines bfs VERTICES EDGES ROOT
//   baselines near-far VERTICES EDGES ROOT DELTA
//   baselines groups TASKS ROUNDS WARPS
//   baselines flow-shop INSTANCES JOBS
//   baselines cliques VERTICES EDGES SIZE

#include <string>

#include "bfs.cuh"
#include "cliques.cuh"
#include "flow_shop.cuh"
#include "groups.cuh"
#include "hash_insert.cuh"
#include "near_far.cuh"
#include "perft.cuh"
#include "states.cuh"
#include "tree.cuh"
#include "uts_binomial.cuh"
#include "uts_geometric.cuh"

int main(int count, char** arguments) {
  const std::string work = count > 1 ? arguments[1] : "";
  const auto real = [&](int index) { return std::stod(arguments[index]); };
  const auto whole = [&](int index) { return static_cast<uint32_t>(std::stoul(arguments[index])); };
  if (work == "tree-by-levels" && count == 3) {
    SearchByLevels(whole(2));
  } else if (work == "tree-depth-first" && count == 3) {
    SearchDepthFirst(whole(2));
  } else if (work == "perft" && count == 4) {
    perft::Run(whole(2), whole(3) != 0);
  } else if (work == "states" && count == 4) {
    states::Run(whole(2), whole(3));
  } else if (work == "hash-insert" && count == 3) {
    hash_insert::Run(whole(2));
  } else if (work == "geometric" && count == 5) {
    SearchGeometric(real(2), whole(3), whole(4));
  } else if (work == "binomial" && count == 6) {
    SearchBinomial(whole(2), real(3), whole(4), whole(5));
  } else if (work == "bfs" && count == 5) {
    SearchNetwork(whole(2), whole(3), whole(4));
  } else if (work == "near-far" && count == 6) {
    near_far::Run(whole(2), whole(3), whole(4), whole(5));
  } else if (work == "groups" && count == 5) {
    StirGroups(whole(2), whole(3), whole(4));
  } else if (work == "flow-shop" && count == 4) {
    flow_shop::Run(whole(2), whole(3));
  } else if (work == "cliques" && count == 5) {
    cliques::Run(whole(2), whole(3), whole(4));
  } else {
    Fail("unknown arguments");
  }
  return 0;
}
