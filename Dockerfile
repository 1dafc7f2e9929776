# docker build -t hsdiff .
# docker run --rm --user "$(id -u):$(id -g)" -v "$PWD:/data" hsdiff train faces.npz -o model.safetensors
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN GOTOOLCHAIN=auto go mod download
COPY . .
RUN make build && GOTOOLCHAIN=auto release/notices.sh >NOTICES.txt

# The C library lets the program load a GPU's driver, and the shell lets a cluster's job compute its flags.
FROM debian:stable-slim
COPY --from=build /src/bin/hsdiff /usr/local/bin/
COPY --from=build /src/LICENSE /src/NOTICES.txt /usr/share/doc/hsdiff/
ENV XDG_CACHE_HOME=/tmp/cache
USER 65534:65534
WORKDIR /data
ENTRYPOINT ["hsdiff"]
