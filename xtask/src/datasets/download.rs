//! Fetching one file, which appears only once it is whole and has the right checksum.

use std::io::{self, Seek};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use mrfopt::Destination;
use ureq::Agent;
use ureq::tls::TlsConfig;

use super::Entry;
use crate::system::{create_folder, file_checksum, is_xz};

pub(super) fn client() -> Agent {
    #[allow(
        deprecated,
        reason = "it is not post-quantum, but the files are public and have checksums"
    )]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(cryptography);
    let patience = Some(Duration::from_secs(30));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(patience)
        .timeout_recv_response(patience);
    config.build().new_agent()
}

pub(super) fn download(
    client: &Agent,
    address: &str,
    entry: &Entry,
    folder: &Path,
) -> anyhow::Result<()> {
    let is_packed = is_xz(address.as_ref());
    let path = folder.join(entry.name.get_ref().clone() + if is_packed { ".xz" } else { "" });
    create_folder(path.parent().unwrap_or(folder))?;
    let destination = Destination::new(&path)?;
    // A file without a name leaves nothing behind when the download is interrupted.
    let mut fetched = tempfile::tempfile_in(folder)?;
    io::copy(
        &mut client.get(address).call()?.into_body().into_reader(),
        &mut fetched,
    )?;
    fetched.rewind()?;
    let found = file_checksum(fetched.try_clone()?, is_packed)?;
    ensure!(
        found == entry.sha256,
        "its checksum is {found}, but the manifest has {}",
        entry.sha256
    );
    fetched.rewind()?;
    let staged = destination.stage(|file| io::copy(&mut fetched, file).map(drop))?;
    Ok(staged.commit()?)
}
