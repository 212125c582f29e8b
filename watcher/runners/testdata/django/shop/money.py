def whole(price):
    return round(price)
