//! An HTTP server on loopback that answers as a test tells it to.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, Method, StatusCode, Uri};

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    /// Decompressed, if it came as gzip.
    pub body: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl From<u16> for Answer {
    fn from(status: u16) -> Answer {
        Answer {
            status,
            ..Answer::default()
        }
    }
}

pub struct Receiver {
    pub url: String,
    log: Arc<Mutex<Vec<(Request, u16)>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Receiver {
    pub fn start<A: Into<Answer>>(answer: impl FnMut(&Request) -> A + Send + 'static) -> Receiver {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let log = Arc::new(Mutex::new(Vec::new()));
        let answer = Arc::new(Mutex::new(answer));
        let written = log.clone();
        let handle = move |method, uri, headers: HeaderMap, bytes: Bytes| async move {
            let mut body = bytes.to_vec();
            if headers
                .get("content-encoding")
                .is_some_and(|encoding| encoding == "gzip")
            {
                body.clear();
                flate2::read::GzDecoder::new(&bytes[..])
                    .read_to_end(&mut body)
                    .unwrap();
            }
            let request = Request {
                method,
                uri,
                headers,
                body,
            };
            let Answer {
                status,
                headers,
                body,
            } = answer.lock().unwrap()(&request).into();
            written.lock().unwrap().push((request, status));
            (
                StatusCode::from_u16(status).unwrap(),
                axum::response::AppendHeaders(headers),
                body,
            )
        };
        runtime.spawn(
            axum::serve(
                listener,
                axum::Router::new()
                    .fallback(handle)
                    .layer(DefaultBodyLimit::disable()),
            )
            .into_future(),
        );
        Receiver {
            url,
            log,
            _runtime: runtime,
        }
    }

    /// The address of a server whose answer never ends.
    pub fn dripping() -> String {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                _ = stream.read(&mut [0; 1 << 16]);
                _ = stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 100000\r\n\r\n");
                while stream.write_all(b" ").is_ok() {
                    std::thread::sleep(std::time::Duration::from_millis(200));
                }
            }
        });
        url
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log
            .lock()
            .unwrap()
            .iter()
            .map(|(request, _)| request.clone())
            .collect()
    }

    /// The requests that were answered with a 2xx.
    pub fn accepted(&self) -> Vec<Request> {
        self.log
            .lock()
            .unwrap()
            .iter()
            .filter(|(_, status)| status / 100 == 2)
            .map(|(request, _)| request.clone())
            .collect()
    }
}
