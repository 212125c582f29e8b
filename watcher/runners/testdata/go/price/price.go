package price

import "example.com/shop/money"

var Round = money.Round
