/// ```
/// assert_eq!(cart::tax::tax(), 1);
/// ```
pub fn tax() -> u32 {
    1
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds_tax() {
        println!("rate is 20");
        assert_eq!(super::tax(), 2);
    }

    #[test]
    fn adds_tax_twice() {
        assert_eq!(super::tax() * 2, 2);
    }

    #[test]
    #[ignore]
    fn ships() {}
}
