package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// distribution is a well-known set of images, as its authors lay it out.
type distribution struct {
	name   string
	images []string
	labels labels
	// splits holds each image's official split. It is nil if that is not known.
	splits []string
}

func recogniseDistribution(t *tree, images []string) (*distribution, error) {
	for _, recognise := range []func(*tree, []string) (*distribution, error){recogniseCUB, recogniseCars, recogniseCelebA} {
		if known, err := recognise(t, images); known != nil || err != nil {
			return known, err
		}
	}
	return nil, nil
}

func (l *loader) readDistribution(t *tree, d *distribution, split string) error {
	l.Source.Format = d.name + " " + l.Source.Format
	if split != "" {
		rows := nameList(d.splits).where(func(i int) bool { return d.splits[i] != "" && strings.HasPrefix(split, d.splits[i]) })
		if len(rows) == 0 {
			return fmt.Errorf("this copy of %s lists no images for the split %s", d.name, quote(split))
		}
		l.Source.Vectors = "the official split " + quote(split)
		d.images, d.labels.names = gather(d.images, 1, rows), gather(d.labels.names, 1, rows)
	}
	return l.readImageFiles(t, d.images, d.labels)
}

// fullPath is the path of a file in a tree, from the root of the disk and with slashes.
func (t *tree) fullPath(name string) string {
	full, _ := filepath.Abs(t.path(name)) // without a current folder, nothing is recognised
	return filepath.ToSlash(full)
}

// findList looks for a file of one of the names in the tree, as near to the image as can be. It returns a tree
// that holds it, or nil.
func findList(t *tree, image string, names ...string) (*tree, string) {
	nearest, shared := "", -1
	for _, name := range filter(t.names, func(name string) bool { return slices.Contains(names, path.Base(name)) }) {
		length := 0
		if folder := path.Dir(name) + "/"; strings.HasPrefix(image, folder) {
			length = 1 + len(folder)
		} else if folder == "./" {
			length = 1
		}
		if length > shared {
			nearest, shared = name, length
		}
	}
	if shared < 0 {
		return nil, ""
	}
	return t, nearest
}

// findAnnotations is findList for a distribution, whose lists may also lie beside the folder or archive of images.
func findAnnotations(t *tree, image string, names ...string) (*tree, string) {
	if holder, name := findList(t, image, names...); holder != nil {
		return holder, name
	}
	for _, folder := range []string{"..", "../devkit", "../Anno", "../Eval", "../../Anno", "../../Eval"} {
		for _, name := range names {
			if file := filepath.Join(t.root, folder, name); isFile(file) {
				return singleFile(file)
			}
		}
	}
	return nil, ""
}

// readPairs reads a list whose lines are a key and a value, with a blank or a comma between them.
func readPairs(holder *tree, name string) (map[string]string, error) {
	data, err := holder.read(name)
	pairs := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if gap := strings.IndexAny(line, " \t,"); gap > 0 {
			pairs[line[:gap]] = strings.TrimSpace(line[gap+1:])
		}
	}
	return pairs, err
}

// recogniseCUB reads Caltech-UCSD Birds 200-2011, whose lists are joined by the images' numbers.
func recogniseCUB(t *tree, images []string) (*distribution, error) {
	holder, marker := findList(t, images[0], "image_class_labels.txt")
	if holder == nil {
		return nil, nil
	}
	folder := path.Dir(marker)
	var lists [4]map[string]string
	for i, name := range []string{"images.txt", "image_class_labels.txt", "classes.txt", "train_test_split.txt"} {
		var err error
		if name = path.Join(folder, name); slices.Contains(t.names, name) {
			if lists[i], err = readPairs(t, name); err != nil {
				return nil, err
			}
		}
	}
	files, classes, classNames, isTrain := lists[0], lists[1], lists[2], lists[3]
	numbers := map[string]string{}
	for number, file := range files {
		numbers[path.Join(folder, "images", file)] = number
	}
	d := &distribution{name: "CUB-200", labels: labels{from: t.path(marker)}}
	for _, image := range images {
		if number, listed := numbers[image]; listed {
			d.images = append(d.images, image)
			d.labels.names = append(d.labels.names, cmp.Or(classNames[classes[number]], classes[number]))
			d.splits = append(d.splits, map[string]string{"1": "train", "0": "test"}[isTrain[number]])
		}
	}
	if d.images == nil {
		return nil, nil
	}
	return d, nil
}

// recogniseCelebA reads the aligned faces or, without them, those in the wild. Their classes are the identities.
func recogniseCelebA(t *tree, images []string) (*distribution, error) {
	d, root := &distribution{name: "CelebA"}, t.fullPath("")
	for _, folder := range []string{"img_align_celeba", "img_align_celeba_png", "img_celeba"} {
		d.images = filter(images, func(name string) bool { return path.Base(path.Dir(root+"/"+name)) == folder })
		if len(d.images) > 0 {
			break
		}
	}
	if len(d.images) == 0 {
		return nil, nil
	}
	// The lists name the JPEGs, also for the PNG edition.
	column := func(names ...string) (values []string, from string, err error) {
		holder, name := findAnnotations(t, d.images[0], names...)
		if holder == nil {
			return nil, "", nil
		}
		pairs, err := readPairs(holder, name)
		return mapped(d.images, func(image string) string {
			return pairs[strings.TrimSuffix(path.Base(image), path.Ext(image))+".jpg"]
		}), holder.path(name), err
	}
	var err error
	if d.labels.names, d.labels.from, err = column("identity_CelebA.txt"); err != nil {
		return nil, err
	}
	partitions, _, err := column("list_eval_partition.txt", "list_eval_partition.csv")
	d.splits = mapped(partitions, func(number string) string { return map[string]string{"0": "train", "1": "val", "2": "test"}[number] })
	return d, err
}

// recogniseCars reads Stanford Cars, as car_ims with cars_annos.mat, or as cars_train and cars_test with the devkit.
// Test images whose labels are not there are left alone.
func recogniseCars(t *tree, images []string) (*distribution, error) {
	d, root := &distribution{name: "Cars-196"}, t.fullPath("")
	var sources []string
	for _, part := range [][3]string{
		{"car_ims", "cars_annos.mat", ""}, {"cars_train", "cars_train_annos.mat", "train"}, {"cars_test", "cars_test_annos_withlabels.mat", "test"},
	} {
		folder, listName, split := part[0], part[1], part[2]
		inFolder := filter(images, func(name string) bool { return path.Base(path.Dir(root+"/"+name)) == folder })
		if len(inFolder) == 0 {
			continue
		}
		holder, name := findAnnotations(t, inFolder[0], listName)
		if holder == nil {
			continue
		}
		cars, err := readCarAnnotations(t, holder, name)
		if err != nil {
			return nil, err
		}
		for _, image := range inFolder {
			car := cars[path.Base(image)]
			d.images, d.labels.names = append(d.images, image), append(d.labels.names, car.class)
			d.splits = append(d.splits, cmp.Or(split, car.split))
		}
		if sources = append(sources, holder.path(name)); split == "" {
			break // car_ims holds the images of both other folders
		}
	}
	if d.images == nil {
		return nil, nil
	}
	d.labels.from = strings.Join(sources, " and ")
	return d, nil
}

type carAnnotation struct{ class, split string }

// readCarAnnotations returns what is known of each image, by its file's name.
func readCarAnnotations(t, holder *tree, name string) (map[string]carAnnotation, error) {
	variables, err := readMatFile(holder, name)
	if err != nil {
		return nil, err
	}
	classNames := variables["class_names"].items
	if meta, metaName := findAnnotations(t, name, "cars_meta.mat"); meta != nil && classNames == nil {
		more, err := readMatFile(meta, metaName)
		if err != nil {
			return nil, err
		}
		classNames = more["class_names"].items
	}
	cars := map[string]carAnnotation{}
	for _, entry := range variables["annotations"].items {
		car := carAnnotation{entry.fields["class"].text, map[string]string{"0": "train", "1": "test"}[entry.fields["test"].text]}
		if class := integer(car.class); class >= 1 && class <= int64(len(classNames)) {
			car.class = classNames[class-1].text
		}
		cars[path.Base(entry.fields["fname"].text+entry.fields["relative_im_path"].text)] = car
	}
	if len(cars) == 0 {
		return nil, inFile(holder.path(name), errors.New("it has no annotations; fetch the file again"))
	}
	return cars, nil
}

func readMatFile(holder *tree, name string) (map[string]matValue, error) {
	data, err := holder.read(name)
	if err != nil {
		return nil, err
	}
	variables, err := parseMat(data)
	return variables, inFile(holder.path(name), err)
}
