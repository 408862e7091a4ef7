//! What the compiler says about annotations that cannot work. `TRYBUILD=overwrite` updates the snapshots.

#[test]
fn each_mistake_is_an_error_at_its_own_spot() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
