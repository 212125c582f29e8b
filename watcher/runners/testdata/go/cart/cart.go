package cart

func Tax() int { return 1 }
