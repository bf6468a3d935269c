//! The arguments of `#[procedure(..)]`, as items of the `Procedure` impl.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Result, Token, Type};

use crate::shape::{assumed, local, pack_leaf};

const NAMES: [&str; 10] =
    ["threads", "order", "kind", "each", "scratch", "self_contained", "cold", "priority", "bucket", "pack"];
/// The options that need no value.
const FLAGS: [&str; 2] = ["self_contained", "cold"];

pub struct Options {
    graph: Type,
    given: Vec<(Ident, TokenStream)>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        if input.is_empty() || input.peek2(Token![=]) {
            return Err(Error::new(
                input.span(),
                "name the procedure's graph first, as in `#[procedure(Search)]`",
            ));
        }
        let mut options = Self { graph: input.parse()?, given: Vec::new() };
        while !input.is_empty() && input.parse::<Token![,]>().map(|_| !input.is_empty())? {
            let name: Ident = input.parse()?;
            if !NAMES.iter().any(|known| name == known) {
                let known = NAMES.join("`, `");
                return Err(Error::new(
                    name.span(),
                    format!("a procedure has no option `{name}`; it has `{known}`"),
                ));
            }
            if options.get(&name.to_string()).is_some() {
                return Err(Error::new(name.span(), format!("`{name}` is given twice")));
            }
            let is_bare = is_flag(&name) && !input.peek(Token![=]);
            options.given.push((name, if is_bare { quote!(true) } else { value(input)? }));
        }
        let given = ["priority", "bucket", "order"].map(|name| Some((name, options.get(name)?)));
        if let [(first, _), (second, value), ..] = given.into_iter().flatten().collect::<Vec<_>>()[..] {
            return Err(Error::new_spanned(value, format!("`{first}` sets the order; leave `{second}` out")));
        }
        Ok(options)
    }
}

fn is_flag(name: &Ident) -> bool {
    FLAGS.iter().any(|flag| name == flag)
}

/// Reads `= value`. Closures and generics have commas too, so it ends only at one that another option follows.
fn value(input: ParseStream) -> Result<TokenStream> {
    let is_end = || {
        let ahead = input.fork();
        let starts_option =
            || ahead.parse::<Ident>().is_ok_and(|name| is_flag(&name) || ahead.peek(Token![=]));
        ahead.is_empty() || ahead.parse::<Token![,]>().is_ok() && (ahead.is_empty() || starts_option())
    };
    input.parse::<Token![=]>()?;
    let mut tokens = vec![input.parse::<TokenTree>()?];
    while !is_end() {
        tokens.push(input.parse()?);
    }
    Ok(tokens.into_iter().collect())
}

/// How many parameters a closure has.
fn arity(closure: &TokenStream) -> Option<usize> {
    let is = |token: &TokenTree, mark| matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark);
    let mut tokens = closure.clone().into_iter();
    tokens.next().filter(|first| is(first, '|'))?;
    let parameters: Vec<_> = tokens.take_while(|token| !is(token, '|')).collect();
    Some(parameters.split(|token| is(token, ',')).filter(|parameter| !parameter.is_empty()).count())
}

impl Options {
    fn get(&self, name: &str) -> Option<&TokenStream> {
        self.given.iter().find(|(given, _)| given == name).map(|(_, value)| value)
    }

    /// The iterator that has an item for each task.
    pub fn each(&self) -> Option<&TokenStream> {
        self.get("each")
    }

    /// The constant `name` of type `ty`, if the option is given. A value that begins with one of `short`
    /// is an item of that type.
    fn constant(&self, name: &str, ty: &TokenStream, short: &[&str]) -> Option<TokenStream> {
        let value = self.get(name)?;
        let first = value.clone().into_iter().next()?;
        let prefix = short.contains(&&*first.to_string()).then(|| quote!(#ty::));
        let constant = Ident::new(&name.to_uppercase(), first.span());
        Some(quote!(const #constant: #ty = #prefix #value;))
    }

    fn priority(&self) -> Option<TokenStream> {
        let by_bucket = self.get("bucket").map(|rule| (rule, quote!(Buckets)));
        let (rule, order) = self.get("priority").map(|rule| (rule, quote!(Priority))).or(by_bucket)?;
        let (function, env) = (local("function"), env_type());
        let (names, count) = (["payload", "env", "phase"].map(local), arity(rule).unwrap_or(3).min(3));
        let types = [quote!(&Self::Payload), quote!(&#env), quote!(u64)];
        let (used, used_types) = (&names[..count], &types[..count]);
        Some(quote! {
            const ORDER: ::swingletree::Order = ::swingletree::Order::#order;

            #[inline(always)]
            fn priority(#(#names: #types),*) -> u32 {
                let #function: fn(#(#used_types),*) -> u32 = #rule;
                #function(#(#used),*)
            }
        })
    }

    /// Unlike the trait's default, this also finds a block that is the whole payload.
    fn pack(&self) -> TokenStream {
        let ([payload, env, luggage], env_type) = (["payload", "env", "luggage"].map(local), env_type());
        let body = match self.get("pack") {
            Some(function) => quote!((#function)(#payload, #env, #luggage)),
            None => pack_leaf(&payload, &assumed()),
        };
        quote! {
            fn pack(#payload: &mut Self::Payload, #env: &#env_type, #luggage: &mut impl ::swingletree::Luggage) {
                #body
            }
        }
    }

    /// All of the impl but the payload and the body.
    pub fn items(&self) -> TokenStream {
        let (graph, scratch) = (&self.graph, self.get("scratch").cloned().unwrap_or(quote!(())));
        let items = [
            self.constant("threads", &quote!(::swingletree::Threads), &["exactly", "preferably", "BLOCK"]),
            self.constant(
                "order",
                &quote!(::swingletree::Order),
                &["NewestFirst", "OldestFirst", "Priority", "Buckets"],
            ),
            self.constant("kind", &quote!(::swingletree::Kind), &["Single", "Range", "Continuation"]),
            self.constant("self_contained", &quote!(bool), &[]),
            self.constant("cold", &quote!(bool), &[]),
            self.priority(),
            Some(self.pack()),
        ];
        quote! {
            type Graph = #graph;
            type Scratch = #scratch;
            #(#items)*
        }
    }
}

fn env_type() -> TokenStream {
    quote!(<Self::Graph as ::swingletree::Graph>::Env)
}
