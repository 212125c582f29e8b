before(() => {
  global.isSetUp = true;
});
