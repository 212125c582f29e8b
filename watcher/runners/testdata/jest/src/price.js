exports.round = require('./money.js').round;
