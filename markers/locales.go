package markers

// What `tsc --locale` prints in place of its English lines: cs, de, es, fr, it,
// ja, ko, pl, pt-br, ru, tr, zh-cn and zh-tw.
const (
	tscFirstStart = `(se kompilace v režimu sledování|im Überwachungsmodus wird gestartet` +
		`|compilación en modo de inspección|de la compilation en mode espion` +
		`|della compilazione in modalità espressione di controllo` +
		`|ウォッチ モードでのコンパイルを開始しています` +
		`|감시 모드에서 컴파일을 시작하는 중|kompilacji w trybie śledzenia|no modo de inspeção` +
		`|Запуск компиляции в режиме наблюдения|izleme modunda başlatılıyor` +
		`|在监视模式下开始编译|監看模式中開始編譯)\.\.\.$`
	tscLaterStart = `(přírůstková kompilace|inkrementelle Kompilierung wird gestartet` +
		`|la compilación incremental|compilation incrémentielle|avviata la compilazione incrementale` +
		`|インクリメンタル コンパイルを開始しています|증분 컴파일을 시작하는 중` +
		`|kompilacji przyrostowej|Iniciando compilação incremental|инкрементная компиляция` +
		`|Artımlı derleme başlatılıyor|正在启动增量编译|啟動累加編譯)\.\.\.$`
	tscEnd = `(Sledují se změny souborů|auf Dateiänderungen überwacht|los cambios del archivo` +
		`|Changements de fichier sous surveillance|individuate le modifiche ai file` +
		`|ファイルの変更をモニタリングしています` +
		`|파일이 변경되었는지 확인하는 중입니다|Obserwowanie zmian plików` +
		`|Monitorando alterações de arquivo|Отслеживаются изменения в файлах` +
		`|Dosya değişiklikleri izleniyor|注意文件更改|正在監看檔案變更)[.。]$`
)
