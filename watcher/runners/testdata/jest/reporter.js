module.exports = class {
  onRunStart() {
    console.log('own reporter');
  }
};
