fn main() {
    // What it spills is outside the loop over the list.
    swingletree_builder::Kernels::new("src/graph.rs").allow_local_memory().build();
}
