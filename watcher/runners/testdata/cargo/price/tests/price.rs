#[test]
fn rounds() {
    assert_eq!(price::round(1.6), 2.0);
}

#[test]
fn is_plain() {
    assert!(std::env::vars().all(|(_, value)| !value.contains("marker-watch-tests-")));
}
