# The recorder, to run in a cluster: see docs/installing.md.
FROM debian:12-slim AS build
COPY . /source
RUN /source/dev build && strip /source/build/rollscope

FROM debian:12-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libcurl4 libglib2.0-0 libjson-c5 \
        libncursesw6 libsqlite3-0 libssl3 libwebsockets17 libyaml-0-2 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 /data
COPY --from=build /source/build/rollscope /usr/local/bin/
USER 65532:65532
ENV HOME=/data
WORKDIR /data
ENTRYPOINT ["rollscope"]
CMD ["record", "/data/cluster.rollscope", "-A"]
