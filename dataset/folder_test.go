package dataset

import (
	"archive/tar"
	"bytes"
	"fmt"
	"image"
	"image/color"
	"maps"
	"slices"
	"strings"
	"testing"
)

func (f files) under(folder string) files {
	moved := files{}
	for name, content := range f {
		moved[folder+"/"+name] = content
	}
	return moved
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) tarred() string {
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(f))) {
		must(0, archive.WriteHeader(&tar.Header{Name: "./" + name, Size: int64(len(f[name]))}))
		must(archive.Write([]byte(f[name])))
	}
	must(0, archive.Close())
	return gzipped(buffer.String())
}

func shade(value uint8) string { return greyPNG(9, 8, value) }

var (
	shadeShape = imageShape{8, 9, 1}
	oneToThree = []float32{1, 2, 3}
	pets       = files{
		"cat/2.png": shade(1), "cat/more/10.PNG": shade(2), "dog/a.png": shade(3),
		"README": "hello", ".DS_Store": "x", "dog/._a.png": "x", "__MACOSX/cat/2.png": "x",
	}
)

func TestImageFolders(t *testing.T) {
	splits := pets.under("d/train").with(files{"d/test/cat/1.png": shade(9)})
	flat := files{"d/img1.png": shade(1), "d/img2.png": shade(2), "d/img10.png": shade(3)}
	red := image.NewNRGBA(image.Rect(0, 0, 200, 150))
	for i := 0; i < len(red.Pix); i += 4 {
		red.SetNRGBA(i/4%200, i/4/200, color.NRGBA{R: 77, A: 255})
	}
	broken := pets.with(files{"cat/3.jpg": "not one"}).under("d")
	cases := []loadCase{
		{name: "classes", files: pets.under("d"), path: "d", says: []string{`1 file (not an image: "README")`}},
		{name: "zip", files: files{"d.zip": pets.under("pets").zipped()}},
		{name: "tar", files: files{"d.tgz": pets.under("pets").tarred()}},
		{name: "splits", files: splits, path: "d", says: []string{"d/test"}},
		{name: "into an archive", files: files{"d.zip": splits.zipped()}, path: "d.zip/train"},
		{name: "skipped", files: broken, path: "d", opts: Options{SkipBad: true}, says: []string{"cat/3.jpg"}},
		{name: "metadata", files: flat.with(files{"d/metadata.csv": "file_name,label\nimg10.png,dog\nimg1.png,cat\nimg2.png,cat\n"}), path: "d"},
		{name: "list", files: flat.with(files{"l.csv": "id,breed\nimg2,cat\nimg10,dog\nimg1,cat\nimg7,ant\n"}), path: "d", opts: Options{Labels: "l.csv"}},
	}
	for i := range cases {
		cases[i].values, cases[i].shape, cases[i].labels = oneToThree, shadeShape, "cat|cat|dog"
	}
	runLoadCases(t, append(cases, []loadCase{
		{name: "flat", files: flat, path: "d", values: oneToThree, shape: shadeShape},
		{name: "flat zip", files: files{"d.zip": flat.zipped()}, values: oneToThree, shape: shadeShape},
		{name: "a class of trains", files: files{"d/bus/1.png": shade(1), "d/train/1.png": shade(2)}, path: "d", values: []float32{1, 2}, shape: shadeShape, labels: "bus|train"},
		{name: "mixed", files: flat.with(files{"d/z.png": pngOf(red)}), path: "d", values: []float32{1, 2, 3, 77}, shape: imageShape{32, 32, 3}, says: []string{"mixed sizes"}},
		{name: "size", files: flat, path: "d", opts: Options{Size: 16}, values: oneToThree, shape: imageShape{16, 16, 1}},
		{name: "default size", files: files{"d/z.png": pngOf(red)}, path: "d", opts: Options{DefaultSize: 50}, values: []float32{77}, shape: imageShape{50, 50, 3}},
		{name: "default size unused", files: flat, path: "d", opts: Options{DefaultSize: 50}, values: oneToThree, shape: shadeShape},
		{name: "no training split", files: files{"d/val/a/1.png": shade(1), "d/test/a/1.png": shade(1)}, path: "d", says: []string{"d/test"}},
		{name: "unreadable", files: broken, path: "d", says: []string{"cat/3.jpg", "--skip-bad"}},
		{name: "cut image", files: files{"d/a.png": shade(1)[:50]}, path: "d", says: []string{"a.png"}},
		{name: "cut archive", files: files{"d.tgz": pets.tarred()[:300]}, says: []string{"cut short"}},
		{name: "outside the classes", files: pets.with(files{"logo.png": shade(0)}).under("d"), path: "d", says: []string{"logo.png", "no label"}},
		{name: "no images", files: files{"d/x.csv": plainCSV}, path: "d", says: []string{"x.csv"}},
		{name: "no such split", files: flat, path: "d/test", says: []string{"no such"}},
	}...))
}

// matElement and matArray write what MATLAB's save does, without compression.
func matElement(kind uint32, data string) string {
	return littleEndian([]uint32{kind, uint32(len(data))}) + data + strings.Repeat("\x00", -len(data)&7)
}

func matArray(class uint64, name string, parts ...string) string {
	return matElement(matMatrix, matElement(6, littleEndian(class))+matElement(5, littleEndian([]int32{1, 1}))+matElement(1, name)+strings.Join(parts, ""))
}

func matText(text string) string { return matArray(matCharClass, "", matElement(16, text)) }

func matFile(variables ...string) string {
	return fmt.Sprintf("%-124s\x00\x01IM", "MATLAB 5.0 MAT-file") + strings.Join(variables, "")
}

var carNames = matArray(matCellClass, "class_names", matText("Audi 100"), matText("Ram C/V"))

// carAnnotations gives the i-th file the class i%2 + 1, and makes the third a test image.
func carAnnotations(pathField string, paths ...string) string {
	parts := []string{matElement(5, littleEndian(int32(20))), matElement(1, strings.ReplaceAll(fmt.Sprintf("%-20s%-20s%-20s", pathField, "class", "test"), " ", "\x00"))}
	for i, path := range paths {
		parts = append(parts, matText(path), matArray(9, "", matElement(2, string(rune(i%2+1)))), matArray(9, "", matElement(2, string(rune(i/2)))))
	}
	return matArray(matStructClass, "annotations", parts...)
}

func TestDistributions(t *testing.T) {
	cub := files{
		"images/001.Albatross/a.jpg": shade(1), "images/001.Albatross/b.jpg": shade(2), "images/002.Auk/c.jpg": shade(3),
		"segmentations/002.Auk/c.png": shade(0), "classes.txt": "1 001.Albatross\n2 002.Auk\n",
		"images.txt":             "1 001.Albatross/b.jpg\n2 001.Albatross/a.jpg\n3 002.Auk/c.jpg\n",
		"image_class_labels.txt": "1 1\n2 1\n3 2\n", "train_test_split.txt": "1 0\n2 1\n3 1\n",
	}.under("CUB_200_2011")
	faces := files{"000001.jpg": shade(1), "000002.jpg": shade(2), "000003.jpg": shade(3)}.under("img_align_celeba")
	lists := files{
		"Anno/identity_CelebA.txt":     "000001.jpg 2880\r\n000002.jpg 37\r\n000003.jpg 2880\r\n",
		"Anno/list_attr_celeba.txt":    "3\r\nBald Male Smiling \r\n000001.jpg -1  1  1\r\n000002.jpg -1 -1 -1\r\n000003.jpg  1  1 -1\r\n",
		"Eval/list_eval_partition.txt": "000001.jpg 0\n000002.jpg 1\n000003.jpg 2\n",
	}
	celeba, zippedCeleba := lists.with(faces.under("Img")).under("CelebA"), lists.with(files{"Img/img_align_celeba.zip": faces.zipped()})
	allCars := files{
		"car_ims.tgz":    files{"1.jpg": shade(1), "2.jpg": shade(2), "3.jpg": shade(3)}.under("car_ims").tarred(),
		"cars_annos.mat": matFile(carAnnotations("relative_im_path", "car_ims/1.jpg", "car_ims/2.jpg", "car_ims/3.jpg"), carNames),
	}
	devkit := files{
		"cars_train/1.jpg": shade(1), "cars_train/2.jpg": shade(2), "cars_test/1.jpg": shade(3), "devkit/cars_meta.mat": matFile(carNames),
		"devkit/cars_train_annos.mat": matFile(carAnnotations("fname", "2.jpg", "1.jpg")),
	}.under("cars")
	testLabels := files{"cars/cars_test_annos_withlabels.mat": matFile(carAnnotations("fname", "1.jpg"))}
	cases := []loadCase{
		{name: "CUB", files: cub, path: "CUB_200_2011", values: oneToThree, labels: "001.Albatross|001.Albatross|002.Auk", says: []string{"CUB-200"}},
		{name: "CUB split", files: files{"cub.tgz": cub.tarred()}, path: "cub.tgz/train", values: []float32{1, 3}, labels: "001.Albatross|002.Auk"},
		{name: "CelebA", files: celeba, path: "CelebA", values: oneToThree, labels: "2880|37|2880"},
		{name: "CelebA split", files: celeba, path: "CelebA/valid", values: []float32{2}, labels: "37"},
		{name: "CelebA zip", files: zippedCeleba, path: "Img/img_align_celeba.zip", values: oneToThree, labels: "2880|37|2880"},
		{name: "CelebA attribute", files: celeba, path: "CelebA", opts: Options{Labels: "Smiling"}, values: oneToThree, labels: "1|-1|-1"},
		{
			name: "CelebA list", files: celeba, path: "CelebA/Img", opts: Options{Labels: "CelebA/Anno/identity_CelebA.txt"},
			values: oneToThree, labels: "2880|37|2880",
		},
		{name: "Cars", files: allCars, path: "car_ims.tgz", values: oneToThree, labels: "Audi 100|Ram C/V|Audi 100"},
		{name: "Cars split", files: allCars, path: "car_ims.tgz/test", values: []float32{3}, labels: "Audi 100"},
		{name: "Cars devkit", files: devkit, path: "cars", values: []float32{1, 2}, labels: "Ram C/V|Audi 100", says: []string{"1 image"}},
		{name: "Cars folder", files: devkit, path: "cars/cars_train", values: []float32{1, 2}, labels: "Ram C/V|Audi 100"},
		{name: "Cars with test labels", files: devkit.with(testLabels), path: "cars", values: oneToThree, labels: "Ram C/V|Audi 100|Audi 100"},
	}
	for i := range cases {
		cases[i].shape = shadeShape
	}
	runLoadCases(t, cases)
}

func TestCIFAR(t *testing.T) {
	record := func(labels string, red byte) string {
		return labels + strings.Repeat(string(rune(red)), 1024) + strings.Repeat("\x00", 2048)
	}
	ten := files{
		"data_batch_1.bin": record("\x01", 1), "data_batch_2.bin": record("\x09", 2), "test_batch.bin": record("\x00", 3),
		"batches.meta.txt": "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n\n",
	}.under("c")
	hundred := files{"train.bin": record("\x03\x2a", 1)}
	runLoadCases(t, []loadCase{
		{name: "folder", files: ten, path: "c", values: []float32{1, 2}, shape: cifarShape, labels: "b|j"},
		{name: "archive", files: files{"c.tar.gz": ten.tarred()}, path: "c.tar.gz/test", values: []float32{3}, shape: cifarShape, labels: "a"},
		{name: "fine", files: hundred, values: []float32{1}, shape: cifarShape, labels: "42"},
		{name: "coarse", files: hundred, opts: Options{Labels: "coarse"}, values: []float32{1}, shape: cifarShape, labels: "3"},
		{name: "cut", files: files{"data_batch_1.bin": record("\x01", 1)[:3000]}, says: []string{"cut short"}},
	})
}
