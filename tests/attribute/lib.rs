//! The `#[test]` attribute of `tests/it`.
//!
//! That target has a harness of its own, and there Rust's `#[test]` drops a function without a
//! word. This attribute takes its place, so a function that looks like a test is always run.

use proc_macro::TokenStream;

/// Keeps the function as it is, and passes its name to the calling crate's `register!` macro.
#[proc_macro_attribute]
pub fn test(arguments: TokenStream, function: TokenStream) -> TokenStream {
    syn::parse_macro_input!(arguments as syn::parse::Nothing);
    let function = syn::parse_macro_input!(function as syn::ItemFn);
    let name = &function.sig.ident;
    quote::quote! {
        #function
        crate::support::register!(#name);
    }
    .into()
}
