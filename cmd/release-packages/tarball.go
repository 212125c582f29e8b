package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/google/renameio/v2"
)

// The modes of files.
const (
	plain      = 0o644
	executable = 0o755
)

// fileTime is the time of every packed file, so that one binary always gives the same tarballs.
var fileTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

type file struct {
	name    string
	mode    int64
	content []byte
}

func jsonFile[T any](name string, value T) file {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		panic(err) // the manifests hold only strings
	}
	return file{name, plain, append(content, '\n')}
}

// A tarball unpacks to one folder of files.
type tarball struct {
	name, folder string
	files        []file
}

// write replaces the file in one step, since the runs for all platforms write the main package.
func (t tarball) write(to string) error {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	var err error
	for _, f := range t.files {
		headerErr := archive.WriteHeader(&tar.Header{
			Name: path.Join(t.folder, f.name), Mode: f.mode, Size: int64(len(f.content)), ModTime: fileTime,
		})
		_, contentErr := archive.Write(f.content)
		err = errors.Join(err, headerErr, contentErr)
	}
	if err = errors.Join(err, archive.Close(), compressor.Close()); err != nil {
		return fmt.Errorf("pack %s: %w", t.name, err)
	}
	return renameio.WriteFile(to, packed.Bytes(), plain)
}
