// The baselines that launch one kernel for each level. Each prints its median time and its answer.
//
//   levels tree HEIGHT
//   levels geometric B DEPTH SEED
//   levels binomial B Q M SEED
//   levels bfs VERTICES EDGES ROOT

#include <string>
#include <vector>

#include "bfs.cuh"
#include "trees.cuh"

static void SearchUts(const UtsTree& tree, uint32_t seed, uint32_t root_children) {
  UtsNode root = {{0, 0, 0, 0, seed}, 0, 0};
  Sha1(root.state, false, 0);
  std::vector<UtsNode> children(tree.log_failure == 0 ? root_children : tree.Children(root));
  for (uint32_t index = 0; index < children.size(); ++index) children[index] = tree.Child(root, index);
  SearchTree(tree, children);
}

int main(int count, char** arguments) {
  const std::string work = count > 1 ? arguments[1] : "";
  const auto real = [&](int index) { return std::stod(arguments[index]); };
  const auto whole = [&](int index) { return static_cast<uint32_t>(std::stoul(arguments[index])); };
  if (work == "tree" && count == 3) {
    SearchTree(BinaryTree{}, {{whole(2), 0, 0, 0}});
  } else if (work == "geometric" && count == 5) {
    SearchUts({std::log(1 - 1 / (1 + real(2))), whole(3), 0, 0}, whole(4), 0);
  } else if (work == "binomial" && count == 6) {
    SearchUts({0, 0, real(3), whole(4)}, whole(5), whole(2));
  } else if (work == "bfs" && count == 5) {
    SearchNetwork(whole(2), whole(3), whole(4));
  } else {
    Fail("unknown arguments");
  }
  return 0;
}
