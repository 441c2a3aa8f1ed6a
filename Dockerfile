FROM python:3.11-slim AS build
ARG EXTRAS=postgres
COPY . /src
RUN python -m venv /opt/wipeboard \
    && /opt/wipeboard/bin/pip install --no-cache-dir --constraint /src/constraints.txt "/src[$EXTRAS]"

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home wipeboard \
    && install --directory --owner wipeboard --group wipeboard --mode 700 /data
COPY --from=build /opt/wipeboard /opt/wipeboard
ENV PATH=/opt/wipeboard/bin:$PATH WIPEBOARD_DATA_DIR=/data WIPEBOARD_HOST=0.0.0.0
# By number, so that Kubernetes can verify runAsNonRoot.
USER 10001
WORKDIR /home/wipeboard
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=60s --timeout=10s \
    CMD python -c "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1:${WIPEBOARD_PORT:-3000}'); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"
ENTRYPOINT ["wipeboard"]
CMD ["run"]
