export const lines = () => [{ name: 'tea', price: 3 }, { name: 'tax', price: 1 }];
