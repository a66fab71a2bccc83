# The recorder, to run in a cluster: see docs/installing.md.
FROM debian:12-slim AS build
COPY . /source
RUN /source/dev static && mkdir /data

FROM scratch
COPY --from=build /source/build/packages/rollscope-linux-* /usr/local/bin/rollscope
COPY --from=build /source/build/packages/LICENSES.txt /usr/local/share/doc/rollscope/
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV HOME=/data PATH=/usr/local/bin
WORKDIR /data
ENTRYPOINT ["rollscope"]
CMD ["record", "/data/cluster.rollscope", "-A"]
