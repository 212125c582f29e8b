pub fn round(price: f64) -> f64 {
    price.round()
}
