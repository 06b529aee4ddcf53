//! Length-prefixed little-endian fields, for hashing and for record headers.

pub struct Writer(Vec<u8>);

impl Writer {
    pub fn new() -> Self {
        // Enough for most, which then take one allocation.
        Self(Vec::with_capacity(256))
    }

    pub fn raw(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    pub fn count(&mut self, count: usize) {
        self.raw(&u32::try_from(count).unwrap_or(u32::MAX).to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.raw(bytes);
    }

    pub fn millis(&mut self, millis: f64) {
        self.raw(&millis.to_le_bytes());
    }

    pub fn finish(self) -> Vec<u8> {
        self.0
    }
}

/// Every read gives `None` where the input is cut short or out of range.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn raw<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (field, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*field)
    }

    pub fn count(&mut self) -> Option<usize> {
        usize::try_from(u32::from_le_bytes(self.raw()?)).ok()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.count()?;
        let (field, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(field)
    }

    pub fn millis(&mut self) -> Option<f64> {
        Some(f64::from_le_bytes(self.raw()?)).filter(|millis| millis.is_finite())
    }

    /// A count, then that many values of `N` bytes.
    pub fn list<const N: usize>(&mut self) -> Option<Vec<[u8; N]>> {
        let mut values = Vec::new();
        for _ in 0..self.count()? {
            values.push(self.raw()?);
        }
        Some(values)
    }
}
