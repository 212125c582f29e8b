exports.round = (price) => Math.round(price);
