"""One plain typed function per asset: records in, a result out."""
