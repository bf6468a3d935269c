//! The solver configuration and the library of globals.

use std::fs;
use std::path::Path;

use swingletree_solve::register;

#[test]
fn registering_writes_the_configuration_and_the_whole_library() {
    let folder = tempfile::tempdir().unwrap();
    let executable = r#"/opt/"odd" \name/swingletree"#;
    let path = register(&folder.path().join("solvers"), Path::new(executable)).unwrap();
    let configuration: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    assert_eq!(configuration["executable"], serde_json::json!([executable, "solve"]));
    let library = path.with_file_name(configuration["mznlib"].as_str().unwrap());
    for entry in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("mznlib")).unwrap().map(Result::unwrap)
    {
        assert_eq!(fs::read(library.join(entry.file_name())).unwrap(), fs::read(entry.path()).unwrap());
    }
    assert!(register(&path, Path::new(executable)).unwrap_err().to_string().starts_with("cannot write"));
}
