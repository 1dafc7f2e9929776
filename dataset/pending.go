package dataset

import (
	"errors"
	"strings"
)

var errPending = errors.New("this format is not supported yet")

type tree struct{}

func listFolder(string) (*tree, error)                          { return nil, errPending }
func listArchive(*input, string) (*tree, error)                 { return nil, errPending }
func singleFile(string) *tree                                   { return nil }
func (l *loader) readTree(*tree, string) error                  { return errPending }
func (l *loader) readCIFAR(*tree, []string) error               { return errPending }
func (l *loader) readTableFile(*input, string) error            { return errPending }
func labelsInTable(*input, string, string, int) (labels, error) { return labels{}, errPending }
func createParquet(output) (sink, error)                        { return nil, errPending }
func isCIFARSize(int) bool                                      { return false }
func isImageName(string) bool                                   { return false }
func isHidden(name string) bool                                 { return strings.HasPrefix(name, ".") }
func numberedPrefix(string) (string, bool)                      { return "", false }
