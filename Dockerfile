ARG GO_IMAGE=golang:1.26

# Go cross-compiles, so the builder runs natively for both amd64 and arm64.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY cmd cmd
COPY internal internal
COPY pkg pkg
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH \
    go build -trimpath -tags grpcnotrace -gcflags all=-dwarf=false -ldflags "-s -w -X main.version=$VERSION" -o /certlatch ./cmd/webhook

# hack/release.mk makes the same image without a builder. Change both together.
FROM scratch
ARG HOMEPAGE=https://github.com/certlatch/certlatch
LABEL org.opencontainers.image.title=certlatch org.opencontainers.image.licenses=Apache-2.0 org.opencontainers.image.source=$HOMEPAGE
COPY --from=build /certlatch /certlatch
COPY LICENSE /LICENSE
USER 65532:65532
EXPOSE 9443
ENTRYPOINT ["/certlatch"]
