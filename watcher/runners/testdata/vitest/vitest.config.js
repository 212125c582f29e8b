const own = { onInit: () => console.log('own reporter') };

export default { cacheDir: '.cache', test: { reporters: ['tap-flat', own], fileParallelism: false } };
