package money

func Round(price float64) int { return int(price + 0.5) }
