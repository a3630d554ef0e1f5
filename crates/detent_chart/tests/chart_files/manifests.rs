//! What a game has registered, written out for tools.

use detent_chart::{Manifest, ManifestError};

use crate::knight::{GOLDEN, PARTS, files, registry};

const MANIFEST: &str = include_str!("../../../../tests/golden/manifest-v2.json");

#[test]
fn version_1_is_read() {
    let first = include_str!("../../../../tests/golden/manifest-v1.json");
    assert_eq!(Manifest::from_json(first), Ok(registry().manifest()));
}

#[test]
fn version_2_is_what_is_written_and_read() {
    assert_eq!(registry().manifest().to_json(), MANIFEST.replace("\r\n", "\n"));
    assert_eq!(Manifest::from_json(&format!("\u{feff}{MANIFEST}")), Ok(registry().manifest()));
}

#[test]
fn a_manifest_finds_what_its_registry_would() {
    let (manifest, (path, text)) = (Manifest::from_json(MANIFEST).unwrap(), GOLDEN[0]);
    for (old, new) in [
        ("hurt", "hirt"),
        ("0.3", "low"),
        ("Run", "Fly"),
        ("Damage", "Damag"),
        ("WolfKilled\"]", "Wolf\"]"),
    ] {
        let files = files(path, text.replace(old, new), &PARTS);
        assert!(files.check().is_ok());
        assert_eq!(
            files.check_with(&manifest).unwrap_err(),
            registry().load_files(&files).unwrap_err()
        );
    }
}

#[test]
fn other_text_is_refused_with_the_cure() {
    let newer = MANIFEST.replace("\"version\": 2", "\"version\": 3, \"more\": []");
    assert_eq!(Manifest::from_json(&newer), Err(ManifestError::NewerVersion(3)));
    for text in ["", GOLDEN[0].1, r#"{"version": 1}"#, &MANIFEST.replace("f32", "float")] {
        let error = Manifest::from_json(text).unwrap_err().to_string();
        assert!(error.ends_with("write one with `registry.manifest().to_json()`"), "{error}");
    }
}
